#pragma once

#include "collsim/core/registry/selection.hpp"

namespace collsim::algorithms::offload {

/// What passes between the leaders of the nodes.
struct InterNodePayload {
  /// Every leader gives its data, and all are reduced. Or every leader takes the result.
  static constexpr Rank everyone = -1;
  /// Each block comes from the leader of the rank of that number.
  static constexpr Rank by_block = -2;

  Slice input;
  Blocks output;           ///< In one block unless the source is `by_block`.
  Rank source = everyone;  ///< A rank stands for its leader.
  Rank sink = everyone;
};

/// A way to carry data between node leaders. Data of no length still synchronises them.
class Crossing {
 public:
  virtual ~Crossing() = default;

  /// Only the leaders call it. `comm` is the communicator of all the ranks.
  virtual Task cross(Comm comm, InterNodePayload payload) const = 0;
};

/// Does a collective in three stages: into each node's leader, between the leaders, and out again.
/// It takes barrier, bcast, reduce, allreduce, allgather and the reduce-scatters, and an op must
/// commute.
Task through_leaders(const Comm& comm, const Invocation& call, const Crossing& crossing);

}  // namespace collsim::algorithms::offload
