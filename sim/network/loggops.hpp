#pragma once

#include <memory>

#include "collsim/platform/description.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

/// The latency and gaps of the LogGOPS model, with an adapter for each rank and no topology. The
/// overheads are the executor's host costs.
std::unique_ptr<Network> make_loggops_network(const platform::LogGops& model);

}  // namespace collsim::sim
