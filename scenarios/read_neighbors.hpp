#pragma once

#include "collsim/core/topology/pattern.hpp"
#include "collsim/scenarios/sweep.hpp"

namespace collsim::scenarios {

/// The key `neighbors` of a scenario or a workload's step, or the default if it is absent.
TopologyPattern read_neighbors(const Section& section);

}  // namespace collsim::scenarios
