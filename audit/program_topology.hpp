#pragma once

#include <string>

#include "collsim/core/virtual_topology.hpp"

namespace collsim::audit {

/// C statements that replace `comm` with a communicator that has `topology`.
std::string format_topology_creation(const VirtualTopology& topology);

}  // namespace collsim::audit
