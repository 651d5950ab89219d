#pragma once

#include <memory>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

/// The `loggp` model, in which links are never contended. A route gives a message its latency L and
/// its gap per byte G. A host sends one message at a time and receives one at a time, each for
/// size * G, in the order in which they come. The overheads are the executor's host costs.
std::unique_ptr<Network> make_loggp_network(platform::Fabric& fabric);

}  // namespace collsim::sim
