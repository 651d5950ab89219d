#pragma once

#include <string>
#include <string_view>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/schedule/recording.hpp"

namespace collsim::reports {

/// Each rank's steps, one on a line.
std::string format_schedule_text(const Recording& recording);
/// One step, without its location. It is empty for a step that does nothing.
std::string describe_step(const ScheduleStep& step);

// These throw an InputError for a schedule that the format cannot hold.

/// A page with a diagram of the messages and a traffic matrix.
std::string format_schedule_html(const Recording& recording, std::string_view title);
/// LogGOPSim's input. It has no local work, since a schedule has no times.
std::string format_schedule_goal(const Recording& recording);
std::string format_schedule_msccl(const Recording& recording, const CollectiveSpec& spec);

}  // namespace collsim::reports
