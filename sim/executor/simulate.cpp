#include "collsim/sim/executor/simulate.hpp"

#include <algorithm>
#include <deque>
#include <optional>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/call/serve.hpp"
#include "collsim/sim/executor/executor.hpp"
#include "collsim/sim/executor/rank_quotient.hpp"
#include "collsim/sim/executor/step_skipper.hpp"

namespace collsim::sim {
namespace {

Task call_repeatedly(Selection selection, Comm comm, Plan plan, std::span<Seconds> ends) {
  for (Seconds& end : ends) {
    co_await serve(selection, comm, plan);
    end = std::max(end, static_cast<SimulatedEndpoint&>(comm.endpoint()).clock());
  }
}

RankClasses get_rank_classes(const Job& job) {
  return job.rank_quotient != nullptr ? job.rank_quotient->get_classes() : RankClasses{};
}

void join_ranks(Job& job, RankCalls& calls, std::span<Process> processes,
                std::span<const Seconds> arrivals, std::span<Seconds> call_ends) {
  const CollectiveSpec& spec = calls.spec();
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    if (!arrivals.empty()) processes[rank].clock = arrivals[rank];
    job.endpoints[rank].bind_process(processes[rank]);
  }
  const RankClasses classes = get_rank_classes(job);
  for (int index = 0; index < spec.ranks() / classes.get_class_size(); ++index) {
    const EndpointId rank = classes.get_member(index, 0);
    const Comm comm{job.endpoints[rank], spec.membership_of(rank)};
    job.executor->join(job, rank, calls.context(), [&] {
      if (call_ends.empty()) return serve(spec.selection, comm, calls.plan_of(rank));
      return call_repeatedly(spec.selection, comm, calls.plan_of(rank), call_ends);
    });
  }
}

void add_skipped_steps(std::span<const SkippedSteps> skips, Timing& timing) {
  const auto delay = [skips](Seconds& end) {
    const Seconds simulated_end = end;
    for (const SkippedSteps& skip : skips) {
      if (skip.decided_at < simulated_end) end += skip.duration;
    }
  };
  delay(timing.time);
  std::ranges::for_each(timing.call_ends, delay);
  std::ranges::for_each(timing.communicator_ends, delay);
  for (const SkippedSteps& skip : skips) {
    timing.messages += skip.message_count;
    timing.has_averaged_steps |= !skip.is_exact;
  }
}

}  // namespace

Timing simulate(std::span<const CollectiveSpec> specs, const Machine& machine, Mode mode,
                Observer* observer) {
  Timing timing;
  if (specs.front().calls > 1) timing.call_ends.resize(specs.front().calls);
  std::deque<RankCalls> calls;
  std::vector<Process> processes = create_processes(machine.hosts);
  Executor executor{machine.network, machine.costs, machine.noise};
  std::vector<Job*> jobs;
  std::span<Process> remaining = processes;
  for (const CollectiveSpec& spec : specs) {
    jobs.push_back(&executor.add_job(calls.emplace_back(spec, mode), observer));
    jobs.back()->rank_quotient = machine.rank_quotient;
    join_ranks(*jobs.back(), calls.back(), remaining, machine.arrivals, timing.call_ends);
    remaining = remaining.subspan(spec.ranks());
  }
  std::optional<StepSkipper> skipper;
  const bool has_aggregators =
      std::ranges::any_of(jobs, [](const Job* job) { return !job->aggregation_tasks.empty(); });
  if (machine.may_skip_steps && observer == nullptr && machine.rank_quotient == nullptr &&
      !has_aggregators)
    executor.set_step_skipper(
        skipper.emplace(static_cast<int>(processes.size() - remaining.size())));
  executor.run();

  DispatchLog log;
  for (const Job* job : jobs) {
    timing.time = std::max(timing.time, job->end());
    timing.messages += job->messages * get_rank_classes(*job).get_class_size();
    if (jobs.size() > 1) timing.communicator_ends.push_back(job->end());
    log.add(job->log);
  }
  // A rank learns only after a call how long its last copies waited for memory.
  if (!timing.call_ends.empty()) timing.call_ends.back() = timing.time;
  if (skipper) add_skipped_steps(skipper->get_skipped_steps(), timing);
  timing.dispatch_result = log.get_result();
  timing.has_approximate_rates = machine.network != nullptr && machine.network->has_approximated();
  return timing;
}

}  // namespace collsim::sim
