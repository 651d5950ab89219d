#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "collsim/reports/schedule/formats.hpp"

namespace collsim::reports {
namespace {

/// Writes one rank's operations. GOAL has no wait: what follows one requires its transfer.
class GoalRankWriter {
 public:
  GoalRankWriter(const RankSchedule& rank, std::string& text)
      : rank_{rank},
        text_{text},
        request_labels_(rank.request_count),
        threads_(rank.threads.size()) {}

  void write_steps() {
    for (const StepId id : rank_.sort_topologically()) write_step(id);
  }

 private:
  struct ThreadState {
    std::size_t last_label = 0;  ///< Labels count from 1.
    std::vector<std::size_t> required_labels;
  };

  void write_step(StepId id) {
    const ScheduleStep& step = rank_.get_step(id);
    ThreadState& thread = threads_[id.thread];
    if (step.dependency) {
      thread.required_labels.push_back(
          marker_labels_[{step.dependency->thread, step.dependency->index}]);
    } else if (step.kind == ScheduleStep::Kind::nothing) {
      marker_labels_[{id.thread, id.index}] = write_operation("calc 0", thread);
    } else if (step.kind == ScheduleStep::Kind::wait) {
      thread.required_labels.push_back(request_labels_[step.request]);
    } else if (step.is_transfer()) {
      const bool is_send = step.kind == ScheduleStep::Kind::send;
      // LogGOPSim has no empty messages.
      request_labels_[step.request] =
          write_operation(fmt::format("{} {}b {} {} tag {}", is_send ? "send" : "recv",
                                      std::max<Count>(step.get_payload().bytes().value, 1),
                                      is_send ? "to" : "from", step.peer, step.channel),
                          thread);
    }
  }

  std::size_t write_operation(std::string_view operation, ThreadState& thread) {
    const auto output = std::back_inserter(text_);
    fmt::format_to(output, "l{}: {}\n", ++label_count_, operation);
    if (thread.last_label != 0 &&
        !std::ranges::contains(thread.required_labels, thread.last_label)) {
      fmt::format_to(output, "l{} irequires l{}\n", label_count_, thread.last_label);
    }
    for (const std::size_t label : thread.required_labels) {
      fmt::format_to(output, "l{} requires l{}\n", label_count_, label);
    }
    thread = {label_count_};
    return label_count_;
  }

  const RankSchedule& rank_;
  std::string& text_;
  std::size_t label_count_ = 0;
  std::vector<std::size_t> request_labels_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> marker_labels_;
  std::vector<ThreadState> threads_;
};

}  // namespace

std::string format_schedule_goal(const Recording& recording) {
  std::string text = fmt::format("num_ranks {}\n", recording.schedule.size());
  for (std::size_t rank = 0; rank < recording.schedule.size(); ++rank) {
    text += fmt::format("\nrank {} {{\n", rank);
    GoalRankWriter{recording.schedule[rank], text}.write_steps();
    text += "}\n";
  }
  return text;
}

}  // namespace collsim::reports
