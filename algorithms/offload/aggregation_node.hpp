#pragma once

#include "collsim/algorithms/offload/transit.hpp"
#include "collsim/core/chain/aggregation_endpoints.hpp"

namespace collsim::algorithms::offload {

/// One direction of one switch. At the root, one aggregator does both.
struct AggregationNode {
  const AggregatorTree* tree = nullptr;
  int index = 0;  ///< Among the tree's switches.
  bool rises = false;
  bool falls = false;
  bool fails = false;  ///< It passes on zeros in place of its result.
};

/// What a switch does for one transit: it takes each fragment from its children or its parent,
/// reduces if there are several, and passes the result on. `comm` is that of all endpoints.
Task aggregate(Comm comm, AggregationNode node, Transit transit);

}  // namespace collsim::algorithms::offload
