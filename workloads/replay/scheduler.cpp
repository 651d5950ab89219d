#include "collsim/workloads/replay/scheduler.hpp"

namespace collsim::workloads {

Scheduler::Scheduler(std::span<const PlacedJob> jobs,
                     std::vector<std::unique_ptr<Program>> programs, const ReplaySettings& settings,
                     sim::Network& network)
    : settings_{settings},
      processes_{sim::create_processes(settings.hosts)},
      executor_{&network, settings.platform->costs, settings.noise},
      profile_{settings.hosts.size(), settings.max_timeline_spans} {
  states_.reserve(programs.size());
  for (const PlacedJob& job : jobs) {
    for (Rank rank = 0; rank < job.workload->get_rank_count(); ++rank) {
      states_.push_back({&job, std::move(programs[job.first_process + rank])});
    }
  }
  executor_.set_driver(*this);
}

void Scheduler::run() {
  for (Rank process = 0; process < std::ssize(states_); ++process) {
    if (!states_[process].program) continue;
    const bool is_late = process < std::ssize(settings_.arrivals);
    schedule(is_late ? settings_.arrivals[process] : Seconds{}, arrival_event, process);
  }
  executor_.run_until_idle();
}

void Scheduler::schedule(Seconds when, std::uint8_t type, std::uint32_t value) {
  const std::uint64_t event = std::uint64_t{type} << 32 | value;
  if (when > now()) {
    executor_.set_timer(when, event);
  } else {
    due_events_.push_back(event);
  }
}

void Scheduler::on_idle() {
  while (!due_events_.empty()) {
    std::swap(due_events_, running_events_);
    for (const std::uint64_t event : running_events_) dispatch_event(event);
    running_events_.clear();
  }
}

void Scheduler::dispatch_event(std::uint64_t event) {
  const std::uint64_t type = event >> 32;
  const auto value = static_cast<std::uint32_t>(event);
  if (type == finish_event) {
    finish_operation(*operations_[value]);
  } else if (type == arrival_event) {
    states_[value].path.extend(Profile::late_start_category, now());
    states_[value].end = now();
    issue_ready_operations(static_cast<Rank>(value));
  } else {
    handlers_[type]->handle_event(value);
  }
}

void Scheduler::issue_ready_operations(Rank process) {
  ProcessState& state = states_[process];
  if (std::exchange(state.is_issuing, true)) return;
  const Seconds arrival =
      process < std::ssize(settings_.arrivals) ? settings_.arrivals[process] : Seconds{};
  for (ReadyOperation ready; state.program->take_ready(ready);) {
    if (free_indices_.empty()) {
      free_indices_.push_back(static_cast<OperationIndex>(operations_.size()));
      operations_.push_back(std::make_unique<OpenOperation>());
    }
    const OperationIndex index = free_indices_.back();
    free_indices_.pop_back();
    OpenOperation& open = *operations_[index];
    open = {ready.operation,
            {state.path, std::max(ready.ideal_time, arrival)},
            now(),
            process,
            ready.handle,
            index,
            true};
    const OperationKind kind = ready.operation.kind;
    if (kind != OperationKind::compute) profile_.count_open_operation(process, kind, 1, now());
    handlers_[std::to_underlying(kind)]->start_operation(open);
  }
  state.is_issuing = false;
}

void Scheduler::mark_started(OpenOperation& open) {
  ProcessState& state = states_[open.process];
  state.path.take_if_later(open.cause.path);
  state.program->mark_started(open.handle, open.cause.ideal_time);
  issue_ready_operations(open.process);
}

Seconds Scheduler::start_computation(OpenOperation& open, Seconds& stream_ideal_time) {
  const Description& description = *settings_.description;
  Seconds duration = open.operation.get_duration() * description.compute_scale;
  if (description.straggler && description.straggler->rank == open.process) {
    duration = duration * description.straggler->factor;
  }
  if (settings_.noise.pause > Seconds{}) {
    duration = settings_.noise.add_delays(processes_[open.process].device.node, now(), duration);
  }
  // If it waited for its stream, the process's last operation is what it waited for.
  open.cause.path.take_if_later(states_[open.process].path);
  open.cause.path.extend(Profile::busy_processor_category, now());
  open.cause.ideal_time = std::max(open.cause.ideal_time, stream_ideal_time);
  stream_ideal_time = open.cause.ideal_time + duration;
  open.ideal_duration = duration;
  open.start = now();
  profile_.count_open_operation(open.process, OperationKind::compute, 1, now());
  finish_at(open, now() + duration);
  return now() + duration;
}

void Scheduler::finish_operation(OpenOperation& open) {
  const Rank process = open.process;
  ProcessState& state = states_[process];
  profile_.count_open_operation(process, open.operation.kind, -1, now());
  const PathCategory category = profile_.record_operation(
      process, open.operation, state.job->workload->get_calls(), open.start, now());
  state.path = std::move(open.cause.path);
  state.path.extend(category, now());
  state.end = now();
  const Seconds ideal_end = open.cause.ideal_time + open.ideal_duration;
  ideal_time_ = std::max(ideal_time_, ideal_end);
  state.program->mark_finished(open.handle, ideal_end);
  open.is_open = false;
  free_indices_.push_back(open.index);
  issue_ready_operations(process);
}

std::vector<const OpenOperation*> Scheduler::list_open_operations() const {
  std::vector<const OpenOperation*> open_operations;
  for (const auto& open : operations_) {
    if (open->is_open) open_operations.push_back(open.get());
  }
  return open_operations;
}

std::string Scheduler::describe_position(Rank process, std::uint32_t position) const {
  const PlacedJob& job = get_job(process);
  return job.workload->describe_position(process - job.first_process, position);
}

}  // namespace collsim::workloads
