#include <iterator>

#include <fmt/format.h>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/schedule/formats.hpp"

namespace collsim::reports {
namespace {

void append_thread_text(std::string& text, const RankSchedule& rank, std::size_t thread) {
  if (rank.threads.size() > 1) text += fmt::format("  branch {}\n", thread);
  for (std::size_t index = 0; index < rank.threads[thread].size(); ++index) {
    const ScheduleStep& step = rank.threads[thread][index];
    const std::string description = describe_step(step);
    if (description.empty()) continue;
    const std::string where =
        step.kind == ScheduleStep::Kind::wait ? "" : printable(to_string(step.where));
    fmt::format_to(std::back_inserter(text), "{:>6}  {:<{}}{}\n", index, description,
                   where.empty() ? 0 : std::max<std::size_t>(description.size() + 2, 56), where);
  }
}

}  // namespace

std::string describe_step(const ScheduleStep& step) {
  const std::string channel = step.channel != 0 ? fmt::format(" on channel {}", step.channel) : "";
  using enum ScheduleStep::Kind;
  switch (step.kind) {
    case send:
      return fmt::format("#{} = send {} to {}{}", step.request, to_string(step.source), step.peer,
                         channel);
    case receive:
      return fmt::format("#{} = receive {} from {}{}", step.request, to_string(step.target),
                         step.peer, channel);
    case wait:
      return fmt::format("wait #{}", step.request);
    case reduce:
      return fmt::format("{} = {} op {}", to_string(step.target), to_string(step.source),
                         to_string(step.right_operand));
    case copy:
      return fmt::format("{} = {}", to_string(step.target), to_string(step.source));
    case compute:
      return fmt::format("compute for {} s", step.duration.value);
    case nothing:
      break;
  }
  if (!step.dependency) return {};
  return fmt::format("wait until branch {} reaches step {}", step.dependency->thread,
                     step.dependency->index);
}

std::string format_schedule_text(const Recording& recording) {
  std::string text;
  for (std::size_t rank = 0; rank < recording.schedule.size(); ++rank) {
    text += fmt::format("rank {}\n", rank);
    for (std::size_t thread = 0; thread < recording.schedule[rank].threads.size(); ++thread) {
      append_thread_text(text, recording.schedule[rank], thread);
    }
  }
  return text;
}

}  // namespace collsim::reports
