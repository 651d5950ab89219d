#pragma once

#include <deque>
#include <map>
#include <memory>

#include "collsim/workloads/replay/call_times.hpp"

namespace collsim::workloads {

/// Runs collectives on the executor as their members enter them, or gives them a measured time.
class CollectiveHandler final : public OperationHandler {
 public:
  CollectiveHandler(Scheduler& scheduler, CallPlanner& planner, const CallTimes& times,
                    CallLog& log);
  ~CollectiveHandler() override;

  void start_operation(OpenOperation& open) override;
  void handle_event(std::uint32_t index) override;

  /// A process that has not entered the collective of `open`, if there is one.
  std::optional<Rank> find_absent_member(const OpenOperation& open) const;

 private:
  class CallInstance;  // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final.
  struct CommunicatorState {
    std::map<std::int32_t, std::unique_ptr<CallInstance>> instances;  ///< By sequence number.
    /// These two are by member, and only for a chain with state, whose calls on one communicator
    /// must run one after another. The first of `queued_calls` is the one that runs.
    std::vector<ComponentInitState> init_states;
    std::vector<std::vector<OperationIndex>> queued_calls;
    /// For calls with a measured time, which also run one after another.
    Seconds free_at;
    int simulated_member_count = 0;
  };

  CommunicatorState& get_state(const OpenOperation& open);
  void check_arguments(const CallInstance& instance, const OpenOperation& open) const;

  Scheduler& scheduler_;
  CallPlanner& planner_;
  const CallTimes& times_;
  CallLog& log_;
  /// By the job's first process and the communicator.
  std::map<std::pair<Rank, CommunicatorId>, CommunicatorState> communicators_;
};

}  // namespace collsim::workloads
