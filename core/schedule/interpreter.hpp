#pragma once

#include <span>

#include "collsim/core/comm.hpp"
#include "collsim/core/schedule/schedule.hpp"

namespace collsim {

/// Takes a thread's steps from `next_index` on, until one cannot be taken yet. Returns whether all
/// have been. `backend` carries them out; its `try_` methods return false where they would block.
template <class Backend>
bool advance_thread(std::span<const ScheduleStep> steps, std::uint32_t& next_index,
                    Backend& backend) {
  for (; next_index < steps.size(); ++next_index) {
    const ScheduleStep& step = steps[next_index];
    if (step.dependency && !backend.try_pass(*step.dependency)) return false;
    using enum ScheduleStep::Kind;
    switch (step.kind) {
      case send:
      case receive:
        backend.start_transfer(step);
        break;
      case wait:
        if (!backend.try_wait(step)) return false;
        break;
      case reduce:
        backend.reduce(step);
        break;
      case copy:
        backend.copy(step);
        break;
      case compute:
        backend.compute(step.duration);
        break;
      case nothing:
        break;
    }
  }
  return true;
}

/// Where a schedule's buffers are in one call.
struct ScheduleBinding {
  /// By BufferId. If it is empty, the steps name the call's own slices, and the schedule's scratch
  /// buffers are allocated first.
  std::vector<Slice> buffers;
  /// Otherwise the steps count in chunks of this many elements.
  Count chunk_length = 1;
};

/// Runs one rank's steps on `comm`, whose ranks are the steps' peers. `schedule` must outlive it.
Task run_schedule(Comm comm, const RankSchedule* schedule, ScheduleBinding binding = {});

}  // namespace collsim
