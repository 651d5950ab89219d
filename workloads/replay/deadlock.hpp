#pragma once

#include "collsim/workloads/replay/collective_handler.hpp"

namespace collsim::workloads {

/// When no event is left: unless every program has finished, throws a ReplayFailure that says who
/// waits for what, and where.
void check_programs_finished(const Scheduler& scheduler, const CollectiveHandler& collectives);

}  // namespace collsim::workloads
