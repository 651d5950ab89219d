#include "collsim/workloads/replay/collective_handler.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace collsim::workloads {

/// One execution of a collective, from the first member's entry until the last has left.
class CollectiveHandler::CallInstance final : public sim::JobListener {
 public:
  CallInstance(CollectiveHandler& handler, CommunicatorState& state, const OpenOperation& first)
      : first_operation{first.operation},
        first_process{first.process},
        handler_{handler},
        scheduler_{handler.scheduler_},
        state_{state},
        measured_time_{
            handler.times_.find_time(scheduler_.get_job(first.process), first.operation)} {
    const PlacedJob& placed = scheduler_.get_job(first.process);
    const CallTable& calls = placed.workload->get_calls();
    const std::vector<Rank>& members = calls.get_communicator(first.operation.communicator).members;
    operations.resize(members.size(), no_operation);
    collective_ = calls.get_call(first.operation.call).collective;
    root_ = calls.get_call(first.operation.call).root;
    if (measured_time_) return;

    planned_ = handler.planner_.plan_call(placed, first.operation);
    root_ = planned_->spec.root;
    job_ = &scheduler_.get_executor().add_job(planned_->calls, nullptr);
    job_->listener = this;
    for (EndpointId id = 0; id < job_->ranks; ++id) {
      job_->endpoints[id].bind_process(
          scheduler_.get_processes()[placed.first_process + members[id]]);
    }
    if (job_->init_states.empty()) return;
    state.init_states.resize(members.size());
    state.queued_calls.resize(members.size());
    job_->init_states = state.init_states;
  }
  CallInstance(const CallInstance&) = delete;
  CallInstance& operator=(const CallInstance&) = delete;
  ~CallInstance() = default;

  /// May destroy this.
  void enter_call(const OpenOperation& open) {
    const EndpointId member = open.operation.peer;
    operations[member] = open.index;
    latest_entry_.path.take_if_later(open.cause.path);
    latest_entry_.ideal_time = std::max(latest_entry_.ideal_time, open.cause.ideal_time);
    if (member == root_) root_entry_ = open.cause;
    if (measured_time_) {
      if (++entered_count_ == state_.simulated_member_count) finish_measured_call(*measured_time_);
      return;
    }
    if (!state_.queued_calls.empty()) state_.queued_calls[member].push_back(open.index);
    if (state_.queued_calls.empty() || state_.queued_calls[member].size() == 1) join_call(member);
  }

  void join_call(EndpointId member) {
    scheduler_.get_executor().join(*job_, member, planned_->calls);
  }

  void on_rank_finished(sim::Job& job, EndpointId member) override {
    const Seconds end = job.endpoints[member].clock();
    finish_member(member, end);
    if (state_.queued_calls.empty()) return;
    std::vector<OperationIndex>& queue = state_.queued_calls[member];
    queue.erase(queue.begin());
    if (!queue.empty()) scheduler_.schedule_event(end, OperationKind::collective, queue.front());
  }

  void on_job_finished(sim::Job& job) override {
    handler_.log_.add_call(collective_, job.log.get_result(), job.messages);
    state_.instances.erase(std::int32_t{first_operation.tag});
  }

  Operation first_operation;
  Rank first_process;
  std::vector<OperationIndex> operations;  ///< By member.

 private:
  /// The entries that a member needs by the meaning of the call decide its ideal time. Its path is
  /// that of the last of them.
  void finish_member(EndpointId member, Seconds end) {
    OpenOperation& open = scheduler_.get_operation(operations[member]);
    const bool flows_from_root = collective_ == Collective::bcast || is_scatter(collective_);
    if (flows_from_root || !has_root(collective_) || member == root_) {
      const Cause& needed = flows_from_root ? root_entry_ : latest_entry_;
      open.cause.path.take_if_later(needed.path);
      open.cause.ideal_time = std::max(open.cause.ideal_time, needed.ideal_time);
    }
    scheduler_.finish_at(open, end);
  }

  void finish_measured_call(Seconds duration) {
    state_.free_at = std::max(state_.free_at, scheduler_.now()) + duration;
    for (EndpointId member = 0; member < std::ssize(operations); ++member) {
      if (operations[member] != no_operation) finish_member(member, state_.free_at);
    }
    state_.instances.erase(std::int32_t{first_operation.tag});
  }

  CollectiveHandler& handler_;
  Scheduler& scheduler_;
  CommunicatorState& state_;
  std::optional<Seconds> measured_time_;
  std::shared_ptr<PlannedCall> planned_;
  sim::Job* job_ = nullptr;
  Collective collective_ = Collective::barrier;
  EndpointId root_ = 0;
  int entered_count_ = 0;
  Cause latest_entry_;
  Cause root_entry_;
};

CollectiveHandler::CollectiveHandler(Scheduler& scheduler, CallPlanner& planner,
                                     const CallTimes& times, CallLog& log)
    : scheduler_{scheduler}, planner_{planner}, times_{times}, log_{log} {}

// The coroutines of unfinished calls refer to their plans.
CollectiveHandler::~CollectiveHandler() { scheduler_.get_executor().clear(); }

CollectiveHandler::CommunicatorState& CollectiveHandler::get_state(const OpenOperation& open) {
  const PlacedJob& job = scheduler_.get_job(open.process);
  const auto [entry, is_new] =
      communicators_.try_emplace({job.first_process, open.operation.communicator});
  if (is_new) {
    for (const Rank member :
         job.workload->get_calls().get_communicator(open.operation.communicator).members) {
      if (scheduler_.get_states()[job.first_process + member].program)
        ++entry->second.simulated_member_count;
    }
  }
  return entry->second;
}

void CollectiveHandler::start_operation(OpenOperation& open) {
  CommunicatorState& state = get_state(open);
  std::unique_ptr<CallInstance>& instance = state.instances[open.operation.tag];
  if (!instance) instance = std::make_unique<CallInstance>(*this, state, open);
  if (instance->first_operation.call != open.operation.call) check_arguments(*instance, open);
  instance->enter_call(open);
  scheduler_.mark_started(open);
}

void CollectiveHandler::handle_event(std::uint32_t index) {
  const OpenOperation& open = scheduler_.get_operation(index);
  get_state(open).instances.at(open.operation.tag)->join_call(open.operation.peer);
}

void CollectiveHandler::check_arguments(const CallInstance& instance,
                                        const OpenOperation& open) const {
  Workload& workload = *scheduler_.get_job(open.process).workload;
  const CallTable& calls = workload.get_calls();
  const Operation& first = instance.first_operation;
  const CallArguments& expected = calls.get_call(first.call);
  const CallArguments& actual = calls.get_call(open.operation.call);
  if (expected.collective == actual.collective) {
    if (calls.get_communicator(first.communicator).second_group_size > 0) return;
    const bool has_equal_size =
        calls.get_call_size(first.call) == calls.get_call_size(open.operation.call);
    if (has_equal_size && expected.root == actual.root) return;
    if (actual.collective == Collective::alltoall) {
      workload.get_report().notes.emplace(
          "an alltoall whose size differs between ranks has the size of the first to enter it");
      return;
    }
  }
  const auto describe_call = [&](Rank process, const Operation& operation) {
    const CallArguments& call = calls.get_call(operation.call);
    return fmt::format("rank {} calls {}{} at {}", process, describe_operation(operation, calls),
                       has_root(call.collective) ? fmt::format(" with root {}", call.root) : "",
                       scheduler_.describe_position(process, operation.position));
  };
  throw ReplayFailure{name_of(FaultKind::size_mismatch),
                      fmt::format("the collectives do not match: {}, but {}",
                                  describe_call(instance.first_process, first),
                                  describe_call(open.process, open.operation))};
}

std::optional<Rank> CollectiveHandler::find_absent_member(const OpenOperation& open) const {
  const PlacedJob& job = scheduler_.get_job(open.process);
  const Operation& operation = open.operation;
  const auto& entered = communicators_.at({job.first_process, operation.communicator})
                            .instances.at(operation.tag)
                            ->operations;
  const auto absent = std::ranges::find(entered, no_operation);
  if (absent == entered.end()) return std::nullopt;
  return job.first_process + job.workload->get_calls()
                                 .get_communicator(operation.communicator)
                                 .members[absent - entered.begin()];
}

}  // namespace collsim::workloads
