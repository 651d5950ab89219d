#pragma once

#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/cluster.hpp"

namespace collsim::calibration {

/// The slowest rank's own time for a call, in a loop with `barrier` before each call.
///
/// The last rank to reach a barrier is the first to leave it. It then waits in the call for the
/// others, and is last again, so a short call seems to take up to twice its time. The result is
/// never below the time of a call that all ranks start together. `machine` needs no network.
sim::Timing time_in_loop(const CollectiveSpec& call, const Selection& barrier,
                         sim::Cluster& cluster, const sim::Machine& machine);

/// The time that nccl-tests reports for a GPU kernel: the mean over the ranks and over
/// `iteration_count` calls with no barrier between them, or over very many if that is zero. Rooted
/// calls then overlap, so that a short one shows its rate and not its latency.
sim::Timing time_back_to_back(CollectiveSpec call, int iteration_count, sim::Cluster& cluster,
                              sim::Machine machine);

}  // namespace collsim::calibration
