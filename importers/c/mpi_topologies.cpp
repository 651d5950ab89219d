// MPI's topologies, for the running rank. The ranks of a grid are in row-major order.

#include <cmath>

#include <fmt/format.h>

#include "collsim/importers/c/communicators.hpp"
#include "collsim/importers/c/neighbors.hpp"
#include "collsim/importers/operands.hpp"

namespace collsim::importers {
namespace {

const ProcessGrid& get_topology(RankRuntime& rank, MPI_Comm comm) {
  const auto& topology = rank.get_handles().get_comm(comm).grid;
  if (!topology) rank.throw_fault(FaultKind::misuse, "the communicator has no Cartesian topology");
  return *topology;
}

std::vector<int> to_coordinates(const ProcessGrid& topology, Rank member) {
  std::vector<int> coordinates(topology.size());
  for (std::size_t i = topology.size(); i-- > 0; member /= topology[i].extent) {
    coordinates[i] = member % topology[i].extent;
  }
  return coordinates;
}

/// MPI_PROC_NULL if a coordinate is outside a dimension that is not periodic.
Rank to_cartesian_rank(const ProcessGrid& topology, std::span<const int> coordinates) {
  Rank member = 0;
  for (std::size_t i = 0; i < topology.size(); ++i) {
    const auto [size, is_periodic] = topology[i];
    const int wrapped = (coordinates[i] % size + size) % size;
    if (wrapped != coordinates[i] && !is_periodic) return MPI_PROC_NULL;
    member = member * size + wrapped;
  }
  return member;
}

template <class Predicate>
MPI_Comm create_cartesian_comm(RankRuntime& rank, MPI_Comm comm, ProcessGrid topology,
                               Predicate is_member) {
  Communicator& parent = rank.get_handles().get_comm(comm);
  GroupMembers members;
  for (Rank member = 0; member < parent.group.size; ++member) {
    if (is_member(member)) members.push_back(parent.group[member]);
  }
  MPI_Comm result = create_comm_with_members(rank, std::move(members), make_child_context(parent));
  if (result != MPI_COMM_NULL) {
    rank.get_handles().get_comm(result).grid = std::make_shared<ProcessGrid>(std::move(topology));
  }
  return result;
}

MPI_Comm create_grid(RankRuntime& rank, MPI_Comm comm, std::span<const int> sizes,
                     std::span<const int> periods) {
  const int comm_size = rank.get_handles().get_comm(comm).group.size;
  ProcessGrid topology(sizes.size());
  Count grid_size = 1;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    topology[i] = {sizes[i], periods[i] != 0};
    grid_size *= sizes[i];
    if (grid_size > 0 && grid_size <= comm_size) continue;
    rank.throw_fault(FaultKind::misuse,
                     fmt::format("the grid must have from 1 to {} ranks", comm_size));
  }
  return create_cartesian_comm(rank, comm, std::move(topology),
                               [&](Rank member) { return member < grid_size; });
}

MPI_Comm create_subgrid(RankRuntime& rank, MPI_Comm comm, const int* remaining_flags) {
  const ProcessGrid& topology = get_topology(rank, comm);
  const std::span<const int> remains = rank.read_array(remaining_flags, std::ssize(topology));
  const auto get_origin = [&](Rank member) {
    std::vector<int> coordinates = to_coordinates(topology, member);
    for (std::size_t i = 0; i < remains.size(); ++i) coordinates[i] *= remains[i] != 0 ? 0 : 1;
    return coordinates;
  };
  ProcessGrid subgrid;
  for (std::size_t i = 0; i < remains.size(); ++i) {
    if (remains[i] != 0) subgrid.push_back(topology[i]);
  }
  const std::vector<int> origin = get_origin(rank.get_handles().get_comm(comm).rank);
  return create_cartesian_comm(rank, comm, std::move(subgrid),
                               [&](Rank member) { return get_origin(member) == origin; });
}

/// `factor_count` factors of `product`, descending, with the lowest possible first one.
std::vector<int> factorize_evenly(int product, Count factor_count) {
  if (factor_count <= 1) return std::vector<int>(factor_count, product);
  for (int first = 1;; ++first) {
    if (product % first != 0 || std::pow(first, factor_count) < product) continue;
    std::vector<int> factors = factorize_evenly(product / first, factor_count - 1);
    if (factors[0] > first) continue;
    factors.insert(factors.begin(), first);
    return factors;
  }
}

void fill_dimensions(RankRuntime& rank, int node_count, int dimension_count, int* dimensions) {
  const std::span<const int> sizes = rank.read_array(dimensions, dimension_count);
  const Count free_count = std::ranges::count(sizes, 0);
  int rest = node_count;
  for (const int size : sizes) {
    if (size != 0) rest = rest % size == 0 && size > 0 ? rest / size : 0;
  }
  if (rest <= 0 || (free_count == 0 && rest > 1)) {
    rank.throw_fault(FaultKind::misuse,
                     fmt::format("the dimensions cannot have the product {}", node_count));
  }
  const std::vector<int> factors = factorize_evenly(rest, free_count);
  for (std::size_t i = 0, next = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 0) rank.write_value(dimensions + i, factors[next++]);
  }
}

/// Null if the communicator has no graph or distributed graph.
const VirtualTopology* find_graph(RankRuntime& rank, const Communicator& communicator) {
  return communicator.has_call_graph ? Operands{rank.get_call()}.topology : nullptr;
}

int get_topology_kind(RankRuntime& rank, MPI_Comm comm) {
  const Communicator& communicator = rank.get_handles().get_comm(comm, true);
  if (communicator.grid) return MPI_CART;
  const VirtualTopology* graph = find_graph(rank, communicator);
  if (graph == nullptr) return MPI_UNDEFINED;
  return graph->get_kind() == VirtualTopology::Kind::graph ? MPI_GRAPH : MPI_DIST_GRAPH;
}

const VirtualTopology& get_graph(RankRuntime& rank, MPI_Comm comm, int kind) {
  if (get_topology_kind(rank, comm) != kind) {
    rank.throw_fault(FaultKind::misuse,
                     fmt::format("the communicator's topology is not {}; ask MPI_Topo_test",
                                 kind == MPI_GRAPH ? "MPI_GRAPH" : "MPI_DIST_GRAPH"));
  }
  return *find_graph(rank, rank.get_handles().get_comm(comm));
}

void write_neighbors(RankRuntime& rank, const VirtualTopology& graph, Rank member,
                     Direction direction, int capacity, int* result) {
  const std::vector<Rank> neighbors =
      list_neighbors(graph, member, direction, rank.get_call_stack().get_location());
  for (int i = 0; i < capacity && i < std::ssize(neighbors); ++i)
    rank.write_value(result + i, neighbors[i] == nobody ? MPI_PROC_NULL : neighbors[i]);
}

void write_coordinates(RankRuntime& rank, MPI_Comm comm, Rank member, int capacity, int* result) {
  const std::vector<int> coordinates = to_coordinates(get_topology(rank, comm), member);
  for (int i = 0; i < capacity && i < std::ssize(coordinates); ++i)
    rank.write_value(result + i, coordinates[i]);
}

}  // namespace
}  // namespace collsim::importers

COLLSIM_DEFINE_MPI(Dims_create)(int node_count, int dimension_count, int* dimensions) {
  COLLSIM_SERVE(fill_dimensions(rank, node_count, dimension_count, dimensions));
}

COLLSIM_DEFINE_MPI(Cart_create)
(MPI_Comm comm, int dimension_count, const int* sizes, const int* periods, int /*reorder*/,
 MPI_Comm* result) {
  COLLSIM_SERVE(
      rank.write_value(result, create_grid(rank, comm, rank.read_array(sizes, dimension_count),
                                           rank.read_array(periods, dimension_count))));
}

COLLSIM_DEFINE_MPI(Cart_sub)(MPI_Comm comm, const int* remaining_flags, MPI_Comm* result) {
  COLLSIM_SERVE(rank.write_value(result, create_subgrid(rank, comm, remaining_flags)));
}

COLLSIM_DEFINE_MPI(Cart_coords)(MPI_Comm comm, int member, int capacity, int* result) {
  COLLSIM_SERVE(write_coordinates(rank, comm, member, capacity, result));
}

COLLSIM_DEFINE_MPI(Cartdim_get)(MPI_Comm comm, int* result) {
  COLLSIM_SERVE(rank.write_value(result, static_cast<int>(get_topology(rank, comm).size())));
}

COLLSIM_DEFINE_MPI(Cart_get)
(MPI_Comm comm, int capacity, int* sizes, int* periods, int* coordinates) {
  COLLSIM_SERVE({
    const auto& topology = get_topology(rank, comm);
    for (int i = 0; i < capacity && i < std::ssize(topology); ++i) {
      rank.write_value(sizes + i, topology[i].extent);
      rank.write_value(periods + i, topology[i].is_periodic ? 1 : 0);
    }
    write_coordinates(rank, comm, rank.get_handles().get_comm(comm).rank, capacity, coordinates);
  });
}

COLLSIM_DEFINE_MPI(Cart_rank)(MPI_Comm comm, const int* coordinates, int* result) {
  COLLSIM_SERVE({
    const auto& topology = get_topology(rank, comm);
    const int member =
        to_cartesian_rank(topology, rank.read_array(coordinates, std::ssize(topology)));
    if (member == MPI_PROC_NULL)
      rank.throw_fault(collsim::FaultKind::bad_peer, "a coordinate is outside the grid");
    rank.write_value(result, member);
  });
}

COLLSIM_DEFINE_MPI(Cart_shift)
(MPI_Comm comm, int dimension, int displacement, int* source, int* destination) {
  COLLSIM_SERVE({
    const auto& topology = get_topology(rank, comm);
    if (dimension < 0 || dimension >= std::ssize(topology)) {
      rank.throw_fault(collsim::FaultKind::misuse,
                       fmt::format("the grid has no dimension {}", dimension));
    }
    std::vector<int> coordinates = to_coordinates(topology, rank.get_handles().get_comm(comm).rank);
    coordinates[dimension] -= displacement;
    rank.write_value(source, to_cartesian_rank(topology, coordinates));
    coordinates[dimension] += 2 * displacement;
    rank.write_value(destination, to_cartesian_rank(topology, coordinates));
  });
}

COLLSIM_DEFINE_MPI(Topo_test)(MPI_Comm comm, int* kind) {
  COLLSIM_SERVE(rank.write_value(kind, get_topology_kind(rank, comm)));
}

COLLSIM_DEFINE_MPI(Graph_neighbors_count)(MPI_Comm comm, int member, int* result) {
  COLLSIM_SERVE(
      rank.write_value(result, get_graph(rank, comm, MPI_GRAPH)
                                   .get_out_degree(member, rank.get_call_stack().get_location())));
}

COLLSIM_DEFINE_MPI(Graph_neighbors)(MPI_Comm comm, int member, int capacity, int* result) {
  COLLSIM_SERVE(write_neighbors(rank, get_graph(rank, comm, MPI_GRAPH), member,
                                collsim::Direction::send, capacity, result));
}

COLLSIM_DEFINE_MPI(Dist_graph_neighbors_count)
(MPI_Comm comm, int* in_degree, int* out_degree, int* is_weighted) {
  COLLSIM_SERVE({
    const auto& graph = get_graph(rank, comm, MPI_DIST_GRAPH);
    rank.write_value(in_degree, graph.get_in_degree(rank.get_comm().rank()));
    rank.write_value(out_degree, graph.get_out_degree(rank.get_comm().rank()));
    rank.write_value(is_weighted, 0);
  });
}

COLLSIM_DEFINE_MPI(Dist_graph_neighbors)
(MPI_Comm comm, int source_capacity, int* sources, int* /*source_weights*/,
 int destination_capacity, int* destinations, int* /*destination_weights*/) {
  COLLSIM_SERVE({
    const auto& graph = get_graph(rank, comm, MPI_DIST_GRAPH);
    const int member = rank.get_comm().rank();
    write_neighbors(rank, graph, member, collsim::Direction::receive, source_capacity, sources);
    write_neighbors(rank, graph, member, collsim::Direction::send, destination_capacity,
                    destinations);
  });
}
