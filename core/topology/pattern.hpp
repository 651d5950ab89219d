#pragma once

#include <vector>

#include "collsim/core/virtual_topology.hpp"

namespace collsim {

/// Extents whose product is `rank_count`, as close to each other as its prime factors allow, from
/// the largest down.
std::vector<int> compute_balanced_grid(int rank_count, int dimension_count);

/// A topology as a scenario states it, before the rank count is known.
struct TopologyPattern {
  /// If set, the other fields are not read.
  VirtualTopology::Pointer fixed;
  /// If empty, the most balanced grid of `dimension_count` dimensions.
  std::vector<int> extents;
  int dimension_count = 3;
  /// One flag for all dimensions, or one for each.
  std::vector<bool> periodic{true};
  bool has_diagonals = false;

  /// Throws InputError if it cannot have `rank_count` ranks.
  VirtualTopology::Pointer build_topology(int rank_count) const;

  bool operator==(const TopologyPattern& other) const;
};

}  // namespace collsim
