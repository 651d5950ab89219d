#include "collsim/study/simulated/workload_runner.hpp"

#include <chrono>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/chain/chain.hpp"
#include "collsim/platform/network_failure.hpp"
#include "collsim/scenarios/workload_point.hpp"
#include "collsim/sim/analysis/message_estimate.hpp"
#include "collsim/sim/network/progress_reporting_network.hpp"
#include "collsim/study/simulated/approximation.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/json/files.hpp"
#include "collsim/verify/case.hpp"
#include "collsim/workloads/generators/generators.hpp"
#include "collsim/workloads/replay/call_planner.hpp"
#include "collsim/workloads/replay/call_times.hpp"
#include "collsim/workloads/replay/extrapolation.hpp"

namespace collsim::study {
namespace {

/// Sets the point's choice for one call, or `auto` where that cannot serve it.
void select_algorithm(const Point& point, CollectiveSpec& spec, std::set<std::string>& notes) {
  const Selection automatic{find_algorithm(spec.collective, spec.communicator(), automatic_name)};
  spec.selection = automatic;
  if (spec.chain) return;
  const auto note_fallback = [&](std::string_view reason) {
    notes.insert(fmt::format("auto serves {} where {} cannot: {}", name_of(spec.collective),
                             point.workload->algorithm_name, reason));
    spec.selection = automatic;
  };
  const auto& selections = point.workload->selections;
  if (point.library) {
    try {
      spec.selection = point.library->select(spec, point.mode, point.platform);
    } catch (const InputError& error) {
      return note_fallback(error.what());
    }
  } else if (selections.contains(spec.collective) && spec.second_group == 0) {
    spec.selection = selections.at(spec.collective);
  }
  if (const auto refusal = RankCalls{spec}.refusal()) note_fallback(*refusal);
}

/// Equal for calls that differ only in which hosts and switches they run on.
verify::Case create_canonical_case(CollectiveSpec spec) {
  spec.nodes = workloads::normalize_nodes(std::move(spec.nodes));
  if (spec.switch_tree) spec.switch_tree->switch_nodes.clear();
  return {std::move(spec), Mode::blocking};
}

/// Of a workload that may be timed from its first iterations. One for any other.
Count count_omissible_iterations(const Point& point) {
  const auto& jobs = point.workload->description.jobs;
  const auto* steps = std::get_if<workloads::StepList>(&jobs.front().source);
  const bool has_late_fault = point.spec.chain && point.spec.chain->get_last_faulty_call() > 0;
  const bool may_omit = steps != nullptr && jobs.size() == 1 && may_omit_steps(point) &&
                        point.noise.is_silent() && !has_late_fault;
  return may_omit ? steps->repeat_count : 1;
}

/// A GOAL or Chakra trace is parsed whole before its first operation is known.
bool is_slow_to_open(const workloads::JobDescription& job) {
  constexpr std::uintmax_t max_size = mebibytes(128).value;
  const auto* trace = std::get_if<workloads::TraceSource>(&job.source);
  if (trace == nullptr || (trace->format != workloads::TraceFormat::goal &&
                           trace->format != workloads::TraceFormat::chakra)) {
    return false;
  }
  std::uintmax_t size = 0;
  for (const std::string& file : list_trace_files(*trace)) size += std::filesystem::file_size(file);
  return size > max_size;
}

/// One rank's share of the messages. Nothing if `deadline` passes first.
std::optional<double> estimate_rank_messages(const Point& point, workloads::Workload& workload,
                                             Rank rank,
                                             std::chrono::steady_clock::time_point deadline) {
  std::map<std::pair<workloads::CommunicatorId, workloads::CallId>, double> shares;
  std::set<std::string> ignored_notes;
  double message_count = 0;
  const auto program = workload.open_program(rank);
  for (workloads::ReadyOperation ready; program->take_ready(ready);) {
    if (std::chrono::steady_clock::now() > deadline) return std::nullopt;
    program->mark_started(ready.handle, {});
    program->mark_finished(ready.handle, {});
    const workloads::Operation& operation = ready.operation;
    if (operation.kind == workloads::OperationKind::send) ++message_count;
    if (operation.kind != workloads::OperationKind::collective) continue;
    const auto [share, is_new] = shares.try_emplace({operation.communicator, operation.call});
    if (is_new) {
      const workloads::CallTable& calls = workload.get_calls();
      CollectiveSpec spec =
          create_spec(calls, operation.communicator, calls.get_call(operation.call));
      spec.root = std::max(spec.root, 0);
      spec.count += static_cast<Count>(operation.amount);
      select_algorithm(point, spec, ignored_notes);
      share->second = sim::estimate_message_count(spec) / spec.ranks();
    }
    message_count += share->second;
  }
  return message_count;
}

}  // namespace

std::optional<double> estimate_workload_messages(const Point& point) {
  constexpr int max_sample_count = 4;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{2};
  const workloads::Description& description = point.workload->description;
  if (description.reuses_call_times || std::ranges::any_of(description.jobs, is_slow_to_open))
    return std::nullopt;
  double message_count = 0;
  for (workloads::JobDescription job : description.jobs) {
    auto* steps = std::get_if<workloads::StepList>(&job.source);
    const double repeat_count =
        steps != nullptr ? static_cast<double>(std::exchange(steps->repeat_count, 1)) : 1;
    const std::unique_ptr<workloads::Workload> workload = open_workload(job);
    const int sample_count = std::min(job.rank_count, max_sample_count);
    for (int sample = 0; sample < sample_count; ++sample) {
      const Rank rank = (2 * sample + 1) * job.rank_count / (2 * sample_count);
      const auto rank_message_count = estimate_rank_messages(point, *workload, rank, deadline);
      if (!rank_message_count) return std::nullopt;
      message_count += *rank_message_count * repeat_count * job.rank_count / sample_count;
    }
  }
  const Count iteration_count = count_omissible_iterations(point);
  return message_count * point.communicators.count *
         static_cast<double>(workloads::estimate_replayed_iterations(iteration_count)) /
         static_cast<double>(iteration_count);
}

Trace WorkloadRunner::run_workload(const Request& request, Row& row) {
  try {
    return replay_jobs(request, row);
  } catch (const workloads::NotApplicable& reason) {
    row.verdict = Verdict::not_applicable;
    row.reason = reason.what();
  } catch (const workloads::ReplayFailure& failure) {
    row.fail(failure.get_kind(), failure.what());
  } catch (const Fault& fault) {
    row.fail(Failure::from(fault));
  } catch (const platform::NetworkFailure& failure) {
    row.fail(network_failure, failure.what());
  }
  return {};
}

void WorkloadRunner::open_jobs(const Point& point, std::optional<Count> repeat_count) {
  std::vector<workloads::JobDescription> descriptions;
  for (int copy = 0; copy < point.communicators.count; ++copy) {
    descriptions.append_range(point.workload->description.jobs);
  }
  if (repeat_count) {
    for (workloads::JobDescription& job : descriptions)
      std::get<workloads::StepList>(job.source).repeat_count = *repeat_count;
  }
  if (descriptions == job_descriptions_) return;
  job_descriptions_.clear();
  jobs_.clear();
  for (const workloads::JobDescription& job : descriptions) jobs_.push_back(open_workload(job));
  job_descriptions_ = std::move(descriptions);
}

Trace WorkloadRunner::replay_jobs(const Request& request, Row& row) {
  const Point& point = *request.point;
  const std::vector<Seconds> arrivals = point.arrivals.draw(point.spec.ranks());
  std::set<std::string> notes;
  checked_call_count_ = 0;
  for (auto& [digest, verdict] : verdicts_) verdict.is_counted = false;
  if (request.check_call) row.verdict = Verdict::passed;

  const auto use_network = [&](const std::function<void(sim::Network&)>& simulate) {
    const auto network = request.cluster->new_network();
    sim::ProgressReportingNetwork reporting_network{*network, request.report_progress};
    simulate(reporting_network);
    if (network->has_approximated()) row.approximation = describe_approximation("", true);
  };
  const auto prepare_call = [&](CollectiveSpec& spec) {
    select_algorithm(point, spec, notes);
    if (request.check_call) check_once(spec, request, row);
  };
  const auto replay = [&](std::optional<Count> repeat_count) {
    open_jobs(point, repeat_count);
    return replay_workloads(jobs_, {.description = &point.workload->description,
                                    .platform = &point.platform,
                                    .uses_loggops = point.model == sim::Model::loggops,
                                    .use_network = use_network,
                                    .hosts = request.hosts,
                                    .arrivals = arrivals,
                                    .noise = point.noise,
                                    .chain = point.spec.chain,
                                    .prepare_call = prepare_call,
                                    .max_timeline_spans = request.max_timeline_spans});
  };
  std::optional<workloads::ReplayResult> extrapolated;
  if (request.max_timeline_spans == 0)
    extrapolated = workloads::extrapolate_replay(count_omissible_iterations(point), replay);
  workloads::ReplayResult result = extrapolated ? *std::move(extrapolated) : replay(std::nullopt);
  row.time = result.time;
  row.messages = result.message_count;
  row.dispatch_result.declined = std::move(result.declines);
  if (!result.approximation.empty() && !row.approximation.empty()) row.approximation += "; ";
  row.approximation += result.approximation;
  if (jobs_.size() > 1) row.communicator_ends = std::move(result.job_ends);
  result.breakdown.notes.append_range(notes);
  row.breakdown = std::move(result.breakdown);
  if (request.check_call)
    row.checks = fmt::format("completion, and distinct collectives: {}", checked_call_count_);
  return std::move(result.timeline);
}

void WorkloadRunner::check_once(const CollectiveSpec& spec, const Request& request, Row& row) {
  const verify::Case test = create_canonical_case(spec);
  const std::string text = to_string(test);
  const auto [entry, is_new] = verdicts_.try_emplace(digest_of(text));
  CallVerdict& known = entry->second;
  if (is_new) {
    Row checked;
    request.check_call(test.spec, checked);
    known = {checked.verdict, checked.failure, checked.reason};
  }
  if (known.verdict == Verdict::failed) {
    throw workloads::ReplayFailure{known.failure,
                                   fmt::format("{}; in the case \"{:.1000}\"", known.reason, text)};
  }
  if (known.verdict != Verdict::passed) {
    row.verdict = Verdict::unchecked;
    row.reason =
        fmt::format("{} on {} ranks: {}", name_of(spec.collective), spec.ranks(), known.reason);
  } else if (!std::exchange(known.is_counted, true)) {
    ++checked_call_count_;
  }
}

}  // namespace collsim::study
