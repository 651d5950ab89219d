#include "collsim/verify/campaign/topologies.hpp"

#include <algorithm>

#include "collsim/core/topology/pattern.hpp"
#include "collsim/core/topology/text.hpp"

namespace collsim::verify {
namespace {

using TopologyKind = VirtualTopology::Kind;

void shuffle_rows(AdjacencyLists& lists, RandomGenerator& generator) {
  for (std::vector<Rank>& row : lists) {
    for (std::size_t length = row.size(); length > 1; --length)
      std::swap(row[length - 1], row[generator.below(length)]);
  }
}

/// Random edges among the first `connected_count` ranks, of which a third are repeated.
VirtualTopology::Pointer draw_multigraph(TopologyKind kind, int rank_count, int connected_count,
                                         RandomGenerator& generator) {
  AdjacencyLists destinations(rank_count);
  AdjacencyLists sources(rank_count);
  const bool is_symmetric = kind == TopologyKind::graph;
  for (int edge = 0; edge < (is_symmetric ? 1 : 2) * connected_count; ++edge) {
    const auto from = static_cast<Rank>(generator.below(connected_count));
    const auto to = static_cast<Rank>(generator.below(connected_count));
    for (int copy = 0; copy < (edge % 3 == 0 ? 2 : 1); ++copy) {
      destinations[from].push_back(to);
      sources[to].push_back(from);
      if (is_symmetric && from != to) destinations[to].push_back(from);
    }
  }
  shuffle_rows(destinations, generator);
  shuffle_rows(sources, generator);
  return is_symmetric ? VirtualTopology::make_graph(destinations)
                      : VirtualTopology::make_distributed_graph(destinations, sources);
}

/// The last rank only sends, and all others only receive from it; or the reverse.
VirtualTopology::Pointer make_star_topology(int rank_count, bool is_outward) {
  AdjacencyLists destinations(rank_count);
  const Rank hub = rank_count - 1;
  for (Rank rank = 0; rank < hub; ++rank)
    destinations[is_outward ? hub : rank].push_back(is_outward ? rank : hub);
  return VirtualTopology::make_distributed_graph(destinations);
}

TopologyPattern describe_grid(const VirtualTopology& topology) {
  const ProcessGrid& grid = topology.get_grid();
  TopologyPattern pattern{.dimension_count = static_cast<int>(grid.size()),
                          .periodic = std::vector<bool>(grid.size()),
                          .has_diagonals = topology.get_kind() != TopologyKind::cartesian};
  for (std::size_t dimension = 0; dimension < grid.size(); ++dimension)
    pattern.periodic[dimension] = grid[dimension].is_periodic;
  return pattern;
}

void add_simpler_grids(const VirtualTopology& topology,
                       std::vector<VirtualTopology::Pointer>& simpler) {
  const auto add = [&](ProcessGrid grid) {
    simpler.push_back(topology.get_kind() == TopologyKind::cartesian
                          ? VirtualTopology::make_cartesian(std::move(grid))
                          : VirtualTopology::make_box_stencil(std::move(grid)));
  };
  const ProcessGrid& grid = topology.get_grid();
  for (std::ptrdiff_t dimension = 0; dimension < std::ssize(grid); ++dimension) {
    if (grid.size() > 1) {
      ProcessGrid merged = grid;
      merged.erase(merged.begin() + dimension);
      merged.front().extent *= grid[dimension].extent;
      add(std::move(merged));
    }
    if (!grid[dimension].is_periodic) continue;
    ProcessGrid opened = grid;
    opened[dimension].is_periodic = false;
    add(std::move(opened));
  }
}

VirtualTopology::Pointer remove_edge(const VirtualTopology& topology, Rank from, int index) {
  const Neighbor to = topology.get_destination(from, index);
  const bool is_symmetric = topology.get_kind() == TopologyKind::graph;
  AdjacencyLists destinations = list_destinations(topology);
  AdjacencyLists sources = list_sources(topology);
  destinations[from].erase(destinations[from].begin() + index);
  if (to.rank != nobody && (!is_symmetric || to.rank != from)) {
    std::vector<Rank>& row = (is_symmetric ? destinations : sources)[to.rank];
    row.erase(row.begin() + to.block);
  }
  return is_symmetric ? VirtualTopology::make_graph(destinations)
                      : VirtualTopology::make_distributed_graph(destinations, sources);
}

AdjacencyLists induce_subgraph(const AdjacencyLists& lists,
                               std::span<const EndpointId> kept_ranks) {
  AdjacencyLists induced(kept_ranks.size());
  for (std::size_t rank = 0; rank < induced.size(); ++rank) {
    for (const Rank neighbor : lists[kept_ranks[rank]]) {
      const auto kept = std::ranges::lower_bound(kept_ranks, neighbor);
      if (kept != kept_ranks.end() && *kept == neighbor)
        induced[rank].push_back(static_cast<Rank>(kept - kept_ranks.begin()));
    }
  }
  return induced;
}

}  // namespace

VirtualTopology::Pointer make_plain_topology(int rank_count) {
  AdjacencyLists destinations(rank_count);
  for (Rank rank = 0; rank < rank_count; ++rank) {
    for (int distance = 1; distance < std::min(rank_count, 3); ++distance)
      destinations[rank].push_back((rank + distance) % rank_count);
  }
  return VirtualTopology::make_distributed_graph(destinations);
}

std::vector<VirtualTopology::Pointer> list_sample_topologies(int rank_count,
                                                             RandomGenerator& generator) {
  const auto make_grid = [rank_count](std::vector<bool> periodic, bool has_diagonals = false) {
    return TopologyPattern{.dimension_count = static_cast<int>(periodic.size()),
                           .periodic = std::move(periodic),
                           .has_diagonals = has_diagonals}
        .build_topology(rank_count);
  };
  const int half = (rank_count + 1) / 2;
  return {make_plain_topology(rank_count),
          make_grid({true}),
          make_grid({false}),
          make_grid({false, true}),
          make_grid({true, true, true}),
          VirtualTopology::make_cartesian({{1, true}, {rank_count, false}, {1, false}}),
          make_grid({true, generator.below(2) == 0}, true),
          draw_multigraph(TopologyKind::graph, rank_count, rank_count, generator),
          draw_multigraph(TopologyKind::graph, rank_count, half, generator),
          draw_multigraph(TopologyKind::distributed_graph, rank_count, rank_count, generator),
          draw_multigraph(TopologyKind::distributed_graph, rank_count, half, generator),
          make_star_topology(rank_count, true),
          make_star_topology(rank_count, false)};
}

std::vector<VirtualTopology::Pointer> list_simpler_topologies(const VirtualTopology& topology) {
  std::vector<VirtualTopology::Pointer> simpler;
  add_simpler_grids(topology, simpler);
  constexpr Count max_shrunk_edge_count = 64;
  if (topology.get_kind() == TopologyKind::cartesian ||
      topology.count_edges() > max_shrunk_edge_count)
    return simpler;
  for (Rank rank = 0; rank < topology.get_rank_count(); ++rank) {
    for (int index = 0; index < topology.get_out_degree(rank); ++index)
      simpler.push_back(remove_edge(topology, rank, index));
  }
  return simpler;
}

void restrict_topology(CollectiveSpec& spec, std::span<const EndpointId> kept_ranks) {
  if (is_neighbor_alltoall(spec.collective) && !spec.counts.empty()) {
    spec.count = std::ranges::max(spec.counts);
    spec.spread = Spread::uneven;
    spec.counts.clear();
  }
  if (!spec.topology) return;
  const VirtualTopology& topology = *spec.topology;
  if (!topology.get_grid().empty()) {
    spec.topology = describe_grid(topology).build_topology(static_cast<int>(kept_ranks.size()));
    return;
  }
  const AdjacencyLists destinations = induce_subgraph(list_destinations(topology), kept_ranks);
  spec.topology = topology.get_kind() == TopologyKind::graph
                      ? VirtualTopology::make_graph(destinations)
                      : VirtualTopology::make_distributed_graph(
                            destinations, induce_subgraph(list_sources(topology), kept_ranks));
}

}  // namespace collsim::verify
