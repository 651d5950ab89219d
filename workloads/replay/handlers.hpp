#pragma once

#include <memory>

#include "collsim/workloads/replay/message_matcher.hpp"

namespace collsim::workloads {

/// Runs each stream's computations one at a time, after the host work of its process's messages.
std::unique_ptr<OperationHandler> create_compute_handler(Scheduler& scheduler);

/// Sends and receives through the executor, beside the messages of the collectives.
std::unique_ptr<OperationHandler> create_transfer_handler(Scheduler& scheduler,
                                                          MessageMatcher& matcher,
                                                          const platform::HostCosts& costs);

/// Computations, sends and receives under the LogGOPS model, in which they compete for processors.
std::unique_ptr<OperationHandler> create_loggops_handler(Scheduler& scheduler,
                                                         MessageMatcher& matcher,
                                                         const ReplaySettings& settings);

}  // namespace collsim::workloads
