#pragma once

#include <memory>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/flow/solver_choice.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

class LinkQuotient;
class SimgridLibrary;

/// The `flow` model, which gives the times of SimGrid's CM02. A message first waits out its route's
/// latency. It then shares each link with the others there, max-min fairly, with a weight of one
/// over that latency. SimGrid's engine drives it if `simgrid` is given. With `quotient`, messages
/// share its links in place of the fabric's.
std::unique_ptr<Network> make_flow_network(platform::Fabric& fabric,
                                           SolverChoice solver = SolverChoice::exact,
                                           SimgridLibrary* simgrid = nullptr,
                                           LinkQuotient* quotient = nullptr);

}  // namespace collsim::sim
