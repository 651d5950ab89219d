#pragma once

#include <array>

#include "collsim/core/comm.hpp"

namespace collsim::algorithms {

/// The root arguments of two rooted calls in a row: one at the first group's leader, and one at the
/// second's. On a rank whose group does not hold the root it is 0, the remote leader.
inline std::array<Rank, 2> each_leader_in_turn(const Comm& comm) {
  const Rank at_home = comm.rank() == 0 ? this_root : null_root;
  return comm.is_first_group() ? std::array{at_home, 0} : std::array{0, at_home};
}

}  // namespace collsim::algorithms
