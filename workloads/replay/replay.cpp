#include "collsim/workloads/replay/replay.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collsim/workloads/replay/deadlock.hpp"
#include "collsim/workloads/replay/handlers.hpp"

namespace collsim::workloads {
namespace {

constexpr std::size_t max_listed_rank_ends = 256;

/// The process whose part of a symmetric workload is simulated: the straggler, or else the last to
/// arrive.
Rank choose_reference_process(const ReplaySettings& settings) {
  if (const auto& straggler = settings.description->straggler) return straggler->rank;
  return static_cast<Rank>(std::ranges::max_element(settings.arrivals) - settings.arrivals.begin());
}

/// Null for the processes that others stand for. Measures the collectives whose times are reused.
std::vector<std::unique_ptr<Program>> open_programs(std::span<const PlacedJob> jobs,
                                                    const ReplaySettings& settings,
                                                    CallTimes& times) {
  const bool reuses_times = settings.description->reuses_call_times;
  std::vector<std::unique_ptr<Program>> programs(settings.hosts.size());
  for (const PlacedJob& job : jobs) {
    Workload& workload = *job.workload;
    const Rank reference = std::clamp(choose_reference_process(settings) - job.first_process, 0,
                                      workload.get_rank_count() - 1);
    for (Rank rank = 0; rank < workload.get_rank_count(); ++rank) {
      if (reuses_times && !workload.is_representative(rank, reference)) continue;
      if (reuses_times) {
        for_each_operation(workload, rank, [&](const Operation& operation) {
          if (operation.kind == OperationKind::collective) times.measure_call(job, operation);
        });
      }
      programs[job.first_process + rank] = workload.open_program(rank);
    }
  }
  return programs;
}

ReplayResult summarize_processes(Scheduler& scheduler, std::span<const PlacedJob> jobs) {
  const std::vector<ProcessState>& states = scheduler.get_states();
  const ProcessState& last = *std::ranges::max_element(states, {}, &ProcessState::end);
  const auto simulated_count =
      std::ranges::count_if(states, [](const auto& state) { return state.program != nullptr; });
  ReplayResult result{.time = last.end,
                      .job_ends = std::vector<Seconds>(jobs.size()),
                      .breakdown = scheduler.get_profile().create_breakdown(
                          last.path, last.end, static_cast<int>(simulated_count)),
                      .timeline = scheduler.get_profile().take_timeline()};
  result.breakdown.ideal_network_time = std::min(scheduler.get_ideal_time(), last.end);
  const bool is_complete = simulated_count == std::ssize(states);
  for (const ProcessState& state : states) {
    Seconds& job_end = result.job_ends[state.job - jobs.data()];
    job_end = std::max(job_end, state.end);
    if (is_complete && states.size() <= max_listed_rank_ends)
      result.breakdown.rank_ends.push_back(state.end);
  }
  if (!is_complete) {
    result.approximation =
        fmt::format("{} of {} ranks stand for the rest", simulated_count, states.size());
  }
  return result;
}

ReplayResult run_programs(std::span<const PlacedJob> jobs, Scheduler& scheduler,
                          CollectiveHandler& collectives, const ReplaySettings& settings) {
  MessageMatcher matcher{settings.hosts.size()};
  const auto transfers =
      settings.uses_loggops ? create_loggops_handler(scheduler, matcher, settings)
                            : create_transfer_handler(scheduler, matcher, settings.platform->costs);
  const auto computations = create_compute_handler(scheduler);
  scheduler.set_handler(OperationKind::compute, settings.uses_loggops ? *transfers : *computations);
  scheduler.set_handler(OperationKind::send, *transfers);
  scheduler.set_handler(OperationKind::receive, *transfers);
  scheduler.set_handler(OperationKind::collective, collectives);
  scheduler.run();
  check_programs_finished(scheduler, collectives);

  ReplayResult result = summarize_processes(scheduler, jobs);
  if (const Count count = matcher.get_unmatched_send_count(); count > 0) {
    result.breakdown.notes.push_back(fmt::format("{} of the messages are never received", count));
  }
  return result;
}

void add_source_reports(std::span<const PlacedJob> jobs, WorkloadBreakdown& breakdown) {
  std::set<std::string> notes;
  for (const PlacedJob& job : jobs) notes.insert_range(job.workload->get_report().notes);
  breakdown.notes.append_range(notes);
  if (jobs.size() > 1) return;
  const SourceReport& report = jobs.front().workload->get_report();
  for (const auto& [name, value] : report.totals) breakdown.trace_totals.push_back({name, value});
  if (report.recorded_time == Seconds{}) return;
  breakdown.recorded_time = report.recorded_time;
  breakdown.recorded_communication = report.recorded_communication_time;
}

}  // namespace

ReplayResult replay_workloads(std::span<const std::unique_ptr<Workload>> jobs,
                              const ReplaySettings& settings) {
  std::vector<PlacedJob> placed;
  placed.reserve(jobs.size());
  Rank first_process = 0;
  for (const auto& job : jobs) {
    placed.push_back({job.get(), first_process});
    first_process += job->get_rank_count();
  }
  CallPlanner planner{settings};
  CallLog log;
  CallTimes times{settings, planner, log};
  auto programs = open_programs(placed, settings, times);

  ReplayResult result;
  settings.use_network([&](sim::Network& network) {
    Scheduler scheduler{placed, std::move(programs), settings, network};
    CollectiveHandler collectives{scheduler, planner, times, log};
    result = run_programs(placed, scheduler, collectives, settings);
  });

  result.message_count = log.message_count;
  result.declines = log.declines;
  for (CallTotal& total : result.breakdown.calls) {
    if (total.call == "send") result.message_count += total.count;
    total.served_by = fmt::format("{}", fmt::join(log.servers[total.call], ", "));
  }
  add_source_reports(placed, result.breakdown);
  if (!result.approximation.empty() && !times.describe_approximation().empty())
    result.approximation += "; ";
  result.approximation += times.describe_approximation();
  return result;
}

}  // namespace collsim::workloads
