#pragma once

#include <compare>
#include <limits>

#include "collsim/core/collective.hpp"
#include "collsim/support/units.hpp"

namespace collsim {

/// A participant in a call. The first group's ranks come first, then the second group's.
using EndpointId = int;

/// An ordered set of endpoints: evenly spaced ids, or evenly spaced entries of a table of ids.
struct Group {
  int size = 0;
  int first = 0;
  int stride = 1;
  const EndpointId* table = nullptr;

  constexpr EndpointId operator[](Rank rank) const {
    const int position = first + rank * stride;
    return table != nullptr ? table[position] : position;
  }
  constexpr Group part(Rank start, int count, int step = 1) const {
    return {count, first + start * stride, stride * step, table};
  }
  constexpr auto operator<=>(const Group&) const = default;
};

/// A peer with whom sending and receiving do nothing, as with MPI_PROC_NULL. It is not -1, so that
/// a neighbour that fell off the edge is still caught.
inline constexpr Rank nobody = std::numeric_limits<Rank>::min();

/// On an inter-communicator, the root argument of the root itself (MPI_ROOT).
inline constexpr Rank this_root = nobody + 1;
/// On an inter-communicator, the root argument of the rest of the root's group (MPI_PROC_NULL).
inline constexpr Rank null_root = nobody;

/// A rank's place in a communicator. On an intra-communicator the two groups are the same.
struct Membership {
  Group local;
  Group remote;
  Rank rank = 0;

  constexpr bool is_inter() const { return local != remote; }
  constexpr CommunicatorKind kind() const {
    return is_inter() ? CommunicatorKind::inter : CommunicatorKind::intra;
  }
  /// Of both groups.
  constexpr int ranks() const { return local.size + (is_inter() ? remote.size : 0); }
  /// Whether a call's root argument names this rank.
  constexpr bool is_root(Rank root) const { return root == (is_inter() ? this_root : rank); }
};

}  // namespace collsim
