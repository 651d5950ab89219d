#pragma once

#include <functional>
#include <optional>

#include "collsim/workloads/replay/replay.hpp"

namespace collsim::workloads {

/// About how many of `repeat_count` iterations `extrapolate_replay` runs, if they are periodic.
Count estimate_replayed_iterations(Count repeat_count);

/// Replays a list of steps with 4, 8, 16, ... iterations, until an iteration takes the same time
/// between three consecutive replays, and extends the last to `repeat_count`. Nothing if that does
/// not happen early, or if a full replay is quick. `replay` is given the number of iterations.
std::optional<ReplayResult> extrapolate_replay(Count repeat_count,
                                               const std::function<ReplayResult(Count)>& replay);

}  // namespace collsim::workloads
