#pragma once

#include <string>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/executor/simulate.hpp"

namespace collsim::sim {

struct LowerBound {
  Seconds time;
  /// What sets it, such as "memory of host0". Empty if the bound is zero.
  std::string resource;
};

/// A time that no algorithm can beat on this platform, under the flow model: the latest of the last
/// arrival, the longest route that data must take, and the time for which a rank, a node's memory,
/// its adapters or a subtree's uplinks need to be busy. `in_network` says whether switches may
/// reduce, which halves an allreduce's traffic.
LowerBound compute_lower_bound(const CollectiveSpec& spec, const Machine& machine,
                               const platform::Description& description, platform::Fabric& fabric,
                               bool in_network);

}  // namespace collsim::sim
