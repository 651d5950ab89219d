#pragma once

#include <memory>

#include "collsim/sim/network/network.hpp"

namespace collsim::platform {
class SimgridPlatform;
}

namespace collsim::sim {

/// The network model that SimGrid's engine was started with. It uses up the engine.
std::unique_ptr<Network> make_stock_network(platform::SimgridPlatform& platform);

}  // namespace collsim::sim
