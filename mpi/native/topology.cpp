#include "collsim/mpi/native/topology.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "collsim/core/topology/text.hpp"
#include "collsim/support/error.hpp"

// Each array has a spare element, because a library may refuse a null pointer.

namespace collsim::mpi {
namespace {

std::vector<int> make_rank_array(std::vector<Rank> ranks) {
  std::ranges::replace(ranks, nobody, MPI_PROC_NULL);
  ranks.push_back(0);
  return ranks;
}

std::vector<Rank> read_rank_array(std::span<const int> array) {
  std::vector<Rank> ranks(array.begin(), array.end());
  std::ranges::replace(ranks, MPI_PROC_NULL, nobody);
  return ranks;
}

VirtualTopology::Pointer read_cartesian_topology(MPI_Comm comm) {
  int dimension_count = 0;
  PMPI_Cartdim_get(comm, &dimension_count);
  std::vector<int> extents(dimension_count + 1);
  std::vector<int> periods(extents.size());
  std::vector<int> coordinates(extents.size());
  PMPI_Cart_get(comm, dimension_count, extents.data(), periods.data(), coordinates.data());
  ProcessGrid grid(dimension_count);
  for (int dimension = 0; dimension < dimension_count; ++dimension)
    grid[dimension] = {extents[dimension], periods[dimension] != 0};
  return VirtualTopology::make_cartesian(std::move(grid));
}

VirtualTopology::Pointer read_graph_topology(MPI_Comm comm) {
  int rank_count = 0;
  int edge_count = 0;
  PMPI_Graphdims_get(comm, &rank_count, &edge_count);
  std::vector<int> row_starts(rank_count + 1);
  std::vector<int> edges(edge_count + 1);
  PMPI_Graph_get(comm, rank_count, edge_count, &row_starts[1], edges.data());
  AdjacencyLists lists(rank_count);
  for (Rank rank = 0; rank < rank_count; ++rank)
    lists[rank] = read_rank_array({&edges[row_starts[rank]], &edges[row_starts[rank + 1]]});
  return VirtualTopology::make_graph(lists);
}

VirtualTopology::Pointer gather_distributed_graph(MPI_Comm comm, MPI_Comm private_comm) {
  int rank_count = 0;
  int in_degree = 0;
  int out_degree = 0;
  int is_weighted = 0;
  PMPI_Comm_size(comm, &rank_count);
  PMPI_Dist_graph_neighbors_count(comm, &in_degree, &out_degree, &is_weighted);
  // A rank's record is its in-degree, its sources and its destinations.
  const int length = 1 + in_degree + out_degree;
  std::vector<int> record(length + 1, in_degree);
  std::vector<int> weights(record.size());
  PMPI_Dist_graph_neighbors(comm, in_degree, &record[1], weights.data(), out_degree,
                            &record[1 + in_degree], &weights[in_degree]);

  std::vector<int> lengths(rank_count);
  PMPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, private_comm);
  // Every rank keeps the whole graph, so this bounds it to 32 MiB.
  constexpr Count max_total_length = Count{1} << 22;
  std::vector<int> starts(rank_count + 1);
  for (Rank rank = 0; rank < rank_count; ++rank) {
    if (Count{starts[rank]} + lengths[rank] > max_total_length) return nullptr;
    starts[rank + 1] = starts[rank] + lengths[rank];
  }
  std::vector<int> records(starts.back());
  PMPI_Allgatherv(record.data(), length, MPI_INT, records.data(), lengths.data(), starts.data(),
                  MPI_INT, private_comm);
  AdjacencyLists sources(rank_count);
  AdjacencyLists destinations(rank_count);
  for (Rank rank = 0; rank < rank_count; ++rank) {
    const auto ranks = std::span{records}.subspan(starts[rank] + 1, lengths[rank] - 1);
    sources[rank] = read_rank_array(ranks.first(records[starts[rank]]));
    destinations[rank] = read_rank_array(ranks.subspan(records[starts[rank]]));
  }
  return VirtualTopology::make_distributed_graph(destinations, sources);
}

}  // namespace

MPI_Comm create_topology_comm(MPI_Comm parent, const VirtualTopology& topology) {
  MPI_Comm comm = MPI_COMM_NULL;
  if (topology.get_kind() == VirtualTopology::Kind::cartesian) {
    const ProcessGrid& grid = topology.get_grid();
    std::vector<int> extents(grid.size() + 1);
    std::vector<int> periods(extents.size());
    std::ranges::transform(grid, extents.begin(), &GridDimension::extent);
    std::ranges::transform(grid, periods.begin(), &GridDimension::is_periodic);
    MPI_Cart_create(parent, static_cast<int>(grid.size()), extents.data(), periods.data(), 0,
                    &comm);
    return comm;
  }
  const AdjacencyLists destinations = list_destinations(topology);
  if (topology.get_kind() == VirtualTopology::Kind::graph) {
    std::vector<int> row_ends(destinations.size());
    std::vector<Rank> edges;
    for (std::size_t rank = 0; rank < destinations.size(); ++rank) {
      edges.append_range(destinations[rank]);
      row_ends[rank] = static_cast<int>(edges.size());
    }
    MPI_Graph_create(parent, topology.get_rank_count(), row_ends.data(),
                     make_rank_array(edges).data(), 0, &comm);
    return comm;
  }
  int rank = 0;
  MPI_Comm_rank(parent, &rank);
  const std::vector<int> weights(topology.get_max_degree() + 1, 1);
  MPI_Dist_graph_create_adjacent(
      parent, topology.get_in_degree(rank), make_rank_array(list_sources(topology)[rank]).data(),
      weights.data(), topology.get_out_degree(rank), make_rank_array(destinations[rank]).data(),
      weights.data(), MPI_INFO_NULL, 0, &comm);
  return comm;
}

VirtualTopology::Pointer gather_topology(MPI_Comm comm, MPI_Comm private_comm) try {
  // SMPI has no neighbourhood collectives, and aborts in MPI_Topo_test.
  if (is_simulated) return nullptr;
  int kind = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &kind);
  if (kind == MPI_CART) return read_cartesian_topology(comm);
  if (kind == MPI_GRAPH) return read_graph_topology(comm);
  return kind == MPI_DIST_GRAPH ? gather_distributed_graph(comm, private_comm) : nullptr;
} catch (const InputError&) {
  return nullptr;
}

}  // namespace collsim::mpi
