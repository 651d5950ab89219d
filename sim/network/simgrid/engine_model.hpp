#pragma once

#include "collsim/sim/network/flow/stepper.hpp"

namespace collsim::sim {

/// Runs the stepper to its end as a resource model of SimGrid's engine, which must be started.
/// The engine's clock follows the stepper's, and never feeds back into it: it cannot be reset, and
/// would round differently in each run. The stepper's exceptions pass through.
void run_in_engine(Stepper& stepper);

}  // namespace collsim::sim
