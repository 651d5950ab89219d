#pragma once

#include <array>
#include <memory>
#include <vector>

#include "collsim/sim/executor/executor.hpp"
#include "collsim/workloads/replay/profile.hpp"
#include "collsim/workloads/replay/replay.hpp"

namespace collsim::workloads {

using OperationIndex = std::uint32_t;
inline constexpr OperationIndex no_operation = ~0U;

/// An operation from when it is ready until it has finished.
struct OpenOperation {
  Operation operation;
  Cause cause;
  Seconds start;
  Rank process = 0;
  std::uint32_t handle = 0;  ///< Its program's.
  OperationIndex index = no_operation;
  bool is_open = false;
  Seconds ideal_duration;  ///< Zero for communication.
};

/// Carries out the operations of some kinds.
class OperationHandler {
 public:
  virtual ~OperationHandler() = default;

  /// Calls Scheduler::mark_started and Scheduler::finish_at, now or later.
  virtual void start_operation(OpenOperation& open) = 0;
  /// For an event from Scheduler::schedule_event.
  virtual void handle_event(std::uint32_t value) = 0;
};

/// A job's workload, and its processes.
struct PlacedJob {
  Workload* workload = nullptr;
  Rank first_process = 0;
};

struct ProcessState {
  const PlacedJob* job = nullptr;
  std::unique_ptr<Program> program;  ///< Null if other processes stand for it.
  Path path;                         ///< To the last operation that it started or finished.
  Seconds end;
  bool is_issuing = false;
};

/// Hands each program's ready operations to their handlers, in the order of simulated time.
class Scheduler final : public sim::Driver {
 public:
  /// `programs` has one for each process, or null.
  Scheduler(std::span<const PlacedJob> jobs, std::vector<std::unique_ptr<Program>> programs,
            const ReplaySettings& settings, sim::Network& network);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() = default;

  void set_handler(OperationKind kind, OperationHandler& handler) {
    handlers_[std::to_underlying(kind)] = &handler;
  }
  void run();

  /// The handler of `kind` gets `value` at `when`, or after the pending events if that is past.
  void schedule_event(Seconds when, OperationKind kind, std::uint32_t value) {
    schedule(when, std::to_underlying(kind), value);
  }
  void mark_started(OpenOperation& open);
  void finish_at(const OpenOperation& open, Seconds when) {
    schedule(when, finish_event, open.index);
  }
  /// Runs a computation from now, and returns its end; call `mark_started` next.
  /// `stream_ideal_time` is when its stream would be free on an ideal network.
  Seconds start_computation(OpenOperation& open, Seconds& stream_ideal_time);

  Seconds now() const { return executor_.now(); }
  sim::Executor& get_executor() { return executor_; }
  std::span<sim::Process> get_processes() { return processes_; }
  const std::vector<ProcessState>& get_states() const { return states_; }
  const PlacedJob& get_job(Rank process) const { return *states_[process].job; }
  OpenOperation& get_operation(OperationIndex index) { return *operations_[index]; }
  std::vector<const OpenOperation*> list_open_operations() const;
  /// Such as `trace/rank-3.trace:17`.
  std::string describe_position(Rank process, std::uint32_t position) const;
  Profile& get_profile() { return profile_; }
  Seconds get_ideal_time() const { return ideal_time_; }

 private:
  /// Event types after those of the handlers, which are by OperationKind.
  static constexpr std::uint8_t finish_event = 4;
  static constexpr std::uint8_t arrival_event = 5;

  void schedule(Seconds when, std::uint8_t type, std::uint32_t value);
  void on_timer(std::uint64_t value) override { due_events_.push_back(value); }
  void on_idle() override;
  void dispatch_event(std::uint64_t event);
  void issue_ready_operations(Rank process);
  void finish_operation(OpenOperation& open);

  const ReplaySettings& settings_;
  std::vector<sim::Process> processes_;
  std::vector<ProcessState> states_;
  sim::Executor executor_;
  Profile profile_;
  std::array<OperationHandler*, 4> handlers_{};
  std::vector<std::unique_ptr<OpenOperation>> operations_;
  std::vector<OperationIndex> free_indices_;
  std::vector<std::uint64_t> due_events_;
  std::vector<std::uint64_t> running_events_;
  Seconds ideal_time_;
};

}  // namespace collsim::workloads
