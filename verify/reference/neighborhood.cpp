#include "collsim/verify/reference/neighborhood.hpp"

#include <algorithm>

namespace collsim::verify {

std::vector<Rank> Neighborhood::list_grid_neighbors(Rank rank) const {
  std::vector<Rank> neighbors;
  int stride = topology_->get_rank_count();
  for (const auto [extent, is_periodic] : topology_->get_grid()) {
    const int offset = rank % stride;
    stride /= extent;
    const int wrap_distance = (extent - 1) * stride;
    const Rank last = is_periodic ? rank + wrap_distance : nobody;
    const Rank first = is_periodic ? rank - wrap_distance : nobody;
    neighbors.push_back(offset < stride ? last : rank - stride);
    neighbors.push_back(offset >= wrap_distance ? first : rank + stride);
  }
  return neighbors;
}

std::vector<Rank> Neighborhood::list_sources(Rank rank) const {
  if (is_cartesian()) return list_grid_neighbors(rank);
  std::vector<Rank> sources(topology_->get_in_degree(rank));
  for (int index = 0; index < std::ssize(sources); ++index)
    sources[index] = topology_->get_source(rank, index).rank;
  return sources;
}

std::vector<Rank> Neighborhood::list_destinations(Rank rank) const {
  if (is_cartesian()) return list_grid_neighbors(rank);
  std::vector<Rank> destinations(topology_->get_out_degree(rank));
  for (int index = 0; index < std::ssize(destinations); ++index)
    destinations[index] = topology_->get_destination(rank, index).rank;
  return destinations;
}

std::vector<std::size_t> Neighborhood::match_send_blocks(Rank rank) const {
  const std::vector<Rank> sources = list_sources(rank);
  std::vector<std::size_t> blocks(sources.size());
  std::map<Rank, std::ptrdiff_t> earlier_edge_counts;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Rank source = sources[index];
    if (source == nobody) continue;
    if (is_cartesian()) {
      // The neighbour in the negative direction sends in the positive one, and the reverse.
      blocks[index] = index % 2 == 0 ? index + 1 : index - 1;
      continue;
    }
    // Messages between two ranks do not overtake each other.
    auto& edges = sorted_destinations_[source];
    if (edges.empty()) {
      for (const Rank destination : list_destinations(source))
        edges.emplace_back(destination, edges.size());
      std::ranges::sort(edges);
    }
    const auto first_edge = std::ranges::lower_bound(edges, std::pair{rank, std::size_t{0}});
    blocks[index] = first_edge[earlier_edge_counts[source]++].second;
  }
  return blocks;
}

}  // namespace collsim::verify
