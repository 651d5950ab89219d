#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "collsim/core/virtual_topology.hpp"

namespace collsim::verify {

/// Which block goes where in a neighbourhood collective, by section 8.6 of MPI 4.1. It reads only a
/// topology's grid or its lists of ranks, so it shares no matching of edges with the algorithms.
class Neighborhood {
 public:
  explicit Neighborhood(VirtualTopology::Pointer topology) : topology_{std::move(topology)} {}

  /// In the order of the blocks, with `nobody` for MPI_PROC_NULL.
  std::vector<Rank> list_sources(Rank rank) const;
  std::vector<Rank> list_destinations(Rank rank) const;
  /// For each source of `rank`, the index of the block that it sends along that edge.
  std::vector<std::size_t> match_send_blocks(Rank rank) const;

 private:
  bool is_cartesian() const { return topology_->get_kind() == VirtualTopology::Kind::cartesian; }
  std::vector<Rank> list_grid_neighbors(Rank rank) const;

  VirtualTopology::Pointer topology_;
  /// Each sender's destinations with their indices, sorted. Filled on demand.
  mutable std::map<Rank, std::vector<std::pair<Rank, std::size_t>>> sorted_destinations_;
};

}  // namespace collsim::verify
