#include "collsim/study/simulated/point_runner.hpp"

#include <fmt/core.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/platform/key_error.hpp"
#include "collsim/platform/network_failure.hpp"
#include "collsim/reports/timeline.hpp"
#include "collsim/sim/analysis/critical_path.hpp"
#include "collsim/sim/analysis/lower_bound.hpp"
#include "collsim/sim/analysis/tracer.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/link_meter.hpp"
#include "collsim/sim/network/progress_reporting_network.hpp"
#include "collsim/sim/symmetry/symmetry.hpp"
#include "collsim/study/simulated/approximation.hpp"
#include "collsim/support/unit_text.hpp"
#include "collsim/verify/scaling/scaled_check.hpp"

namespace collsim::study {
namespace {

constexpr std::size_t links_shown = 3;
/// About what Perfetto opens with ease, in all points together.
constexpr std::size_t max_trace_events = 1'000'000;

/// Provenance proves a call at any size. Larger buffers would take most of a study's time.
constexpr Bytes buffer_limit = mebibytes(2);

constexpr int stage_bits = 2;

std::vector<LinkLoad> loads_of(const sim::LinkMeter& meter, Seconds time) {
  std::vector<LinkLoad> loads;
  for (const sim::LinkUse& use : meter.busiest(links_shown)) {
    if (use.bytes > Bytes{} && time > Seconds{})
      loads.push_back({use.name, use.bytes, use.busy.value / time.value});
  }
  return loads;
}

std::optional<std::string> find_refusal(std::span<const CollectiveSpec> specs) {
  if (specs.front().selection.algorithm == nullptr)
    return "native is an MPI library's own collective; use --backend mpi or smpi";
  for (const CollectiveSpec& spec : specs) {
    if (auto refusal = RankCalls{spec}.refusal()) return refusal;
  }
  return std::nullopt;
}

/// A pass on fewer ranks is evidence, but no proof of this point, which stays unchecked.
void record_check(const verify::ScaledOutcome& scaled, Bytes check_memory, Row& row) {
  const verify::Outcome& outcome = scaled.outcome;
  row.verdict = outcome.verdict;
  row.reason = outcome.reason;
  if (outcome.verdict == Verdict::passed || outcome.failure) row.checks = name_of(outcome.checks);
  if (outcome.verdict == Verdict::unchecked || scaled.smaller_case) {
    row.verdict = Verdict::unchecked;
    row.reason =
        fmt::format("checking it needs more memory or steps than the {} of --check-memory allow",
                    format_size(check_memory));
  }
  std::optional<Failure> failure = outcome.failure;
  if (scaled.smaller_case) {
    const CollectiveSpec& spec = scaled.smaller_case->spec;
    row.checks += fmt::format(" on {} ranks", spec.ranks());
    row.reason += fmt::format("; {} was proved on {} ranks of the same shape",
                              spec.chain ? "the chain" : spec.selection.name(), spec.ranks());
    if (failure) failure->message += fmt::format(", on {} ranks of the same shape", spec.ranks());
  }
  if (outcome.arbitrary_choice)
    row.checks += "; " + verify::describe_arbitrary_choice(*outcome.arbitrary_choice);
  if (failure) row.fail(*failure);
}

void record_timing(const sim::Timing& timing, std::string_view omitted_steps, Row& row) {
  row.approximation = describe_approximation(omitted_steps, timing.has_approximate_rates);
  row.time = timing.time;
  row.messages = timing.messages;
  row.dispatch_result = timing.dispatch_result;
  row.call_ends = timing.call_ends;
  row.communicator_ends = timing.communicator_ends;
  if (!row.dispatch_result.error.empty()) row.fail(call_failure, row.dispatch_result.error);
}

}  // namespace

Stage stage_of(std::uint64_t mark) { return static_cast<Stage>(mark % (1U << stage_bits)); }

double get_progress(std::uint64_t mark) {
  return static_cast<double>((mark & ~Worker::unwatched) >> stage_bits);
}

void PointRunner::mark(Stage stage, std::uint64_t progress, bool is_watched) {
  worker_->mark(progress << stage_bits | static_cast<std::uint64_t>(stage) |
                (is_watched ? 0 : Worker::unwatched));
}

sim::Cluster* PointRunner::cluster_for(const Point& point, Worker& worker) {
  worker_ = &worker;
  enter(Stage::building);
  if (cluster_ && cluster_->can_run() && built_.first == point.platform &&
      built_.second == point.model) {
    return &*cluster_;
  }
  if (!sim::Cluster::can_build(point.platform, point.model)) {
    worker.retire();
    return nullptr;
  }
  try {
    cluster_.emplace(point.platform, point.model);
  } catch (const platform::KeyError& error) {
    scenario_.refuse_platform(point, error.key(), error.problem());
  }
  built_ = {point.platform, point.model};
  return &*cluster_;
}

std::optional<PointRunner::Outcome> PointRunner::run(const Point& point, bool checks, bool traces,
                                                     Worker& worker) {
  if (cluster_for(point, worker) == nullptr) return std::nullopt;
  Outcome outcome{point.blank_row()};
  Row& row = outcome.row;
  beats_ = 0;
  enter(Stage::checking);
  const auto hosts = scenario_.place(point, cluster_->fabric());
  if (point.workload) {
    run_workload(point, hosts, checks, traces, outcome);
    if (!cluster_->can_run()) worker.retire();
    return outcome;
  }
  const auto specs = scenarios::make_specs(point.spec, point.platform, hosts);
  if (auto refusal = find_refusal(specs)) {
    row.verdict = Verdict::not_applicable;
    row.reason = *std::move(refusal);
    return outcome;
  }
  if (checks) check(point, specs, row);
  // A point that has failed its check is simulated only for its timeline.
  const bool has_failed = row.verdict == Verdict::failed;
  if ((has_failed && !traces) || row.verdict == Verdict::not_applicable) return outcome;
  const std::optional<Row> failed_row = has_failed ? std::optional{row} : std::nullopt;
  outcome.checked_row = row;

  mark(Stage::simulating, 0, false);
  try {
    time(point, hosts, specs, traces, outcome);
  } catch (const Fault& fault) {
    row.fail(Failure::from(fault));
  } catch (const platform::NetworkFailure& failure) {
    row.fail(network_failure, failure.what());
  }
  if (failed_row) row = *failed_row;
  if (!cluster_->can_run()) worker.retire();
  return outcome;
}

void PointRunner::run_workload(const Point& point, std::span<const platform::NodeId> hosts,
                               bool checks, bool traces, Outcome& outcome) {
  WorkloadRunner::Request request{.point = &point, .cluster = &*cluster_, .hosts = hosts};
  if (checks) {
    request.check_call = [&](const CollectiveSpec& spec, Row& row) {
      check(point, {&spec, 1}, row);
      mark(Stage::simulating, 0, false);
    };
  }
  request.report_progress = [this](Count steps, bool /*is_algorithm_turn*/) {
    mark(Stage::simulating, steps, false);
  };
  if (traces) request.max_timeline_spans = max_trace_events / scenario_.size();
  mark(Stage::simulating, 0, false);
  const Trace timeline = workload_runner_.run_workload(request, outcome.row);
  outcome.checked_row = outcome.row;
  if (traces && outcome.row.time) outcome.trace = reports::trace_events(outcome.row, timeline);
}

void PointRunner::check(const Point& point, std::span<const CollectiveSpec> specs, Row& row) {
  const auto check_case = [this](const verify::Case& test, verify::CheckCost limit,
                                 Bytes buffer_size) {
    return globals_watcher_.watch(test,
                                  [&] { return checker_.check_within(test, limit, buffer_size); });
  };
  // The row gets the worst outcome of its communicators.
  std::optional<verify::ScaledOutcome> worst;
  for (const CollectiveSpec& spec : specs) {
    auto scaled = verify::check_at_affordable_size({spec, point.mode}, settings_.check_memory,
                                                   buffer_limit, check_case);
    const bool has_passed = scaled.outcome.verdict == Verdict::passed;
    if (!worst || !has_passed || scaled.smaller_case) worst = std::move(scaled);
    if (!has_passed) break;
  }
  record_check(*worst, settings_.check_memory, row);
}

std::function<void(Count, bool)> PointRunner::make_progress_reporter(Count earlier_steps,
                                                                     Count step_weight) {
  // Only a user's algorithm is watched, as starting millions of ranks can pass for a stall.
  const bool may_spin = !settings_.plugins.empty();
  return [this, may_spin, earlier_steps, step_weight](Count steps, bool is_algorithm_turn) {
    mark(Stage::simulating, earlier_steps + steps * step_weight, may_spin && is_algorithm_turn);
  };
}

std::optional<sim::Timing> PointRunner::simulate_representatives(const Point& point,
                                                                 const CollectiveSpec& spec,
                                                                 sim::Machine machine,
                                                                 Count earlier_steps) {
  const auto report_progress = make_progress_reporter(earlier_steps);
  Count traced_count = 0;
  auto symmetry =
      sim::find_symmetry(spec, point.mode, machine, cluster_->fabric(),
                         [&](Count count) { report_progress(traced_count = count, true); });
  if (!symmetry) return std::nullopt;
  // Tracing counts as the first of each message's two steps.
  const int class_size = symmetry->ranks.get_classes().get_class_size();
  const auto network = cluster_->new_network(&symmetry->links);
  sim::ProgressReportingNetwork progress_network{
      *network, make_progress_reporter(earlier_steps + traced_count, class_size / 2)};
  machine.network = &progress_network;
  machine.rank_quotient = &symmetry->ranks;
  try {
    sim::Timing timing = sim::simulate({&spec, 1}, machine, point.mode);
    has_merged_branches_ = symmetry->has_branches;
    return timing;
  } catch (const Fault&) {
    // Only a run of all ranks can say which of them waits for which.
    return std::nullopt;
  }
}

sim::Timing PointRunner::simulate_unobserved(const Point& point,
                                             std::span<const CollectiveSpec> specs,
                                             sim::Machine machine, Count earlier_steps) {
  has_merged_branches_ = false;
  if (may_use_symmetry(point)) {
    if (auto timing = simulate_representatives(point, specs.front(), machine, earlier_steps))
      return *std::move(timing);
  }
  const auto network = cluster_->new_network();
  sim::ProgressReportingNetwork progress_network{*network, make_progress_reporter(earlier_steps)};
  machine.network = &progress_network;
  return sim::simulate(specs, machine, point.mode);
}

void PointRunner::simulate_observed(const Point& point, std::span<const CollectiveSpec> specs,
                                    sim::Machine machine, bool traces, Outcome& outcome) {
  platform::Fabric& fabric = cluster_->fabric();
  const auto network = cluster_->new_network();
  sim::ProgressReportingNetwork progress_network{*network, make_progress_reporter(0)};
  machine.network = &progress_network;

  std::optional<sim::LinkMeter> meter;
  std::optional<sim::CriticalPath> path;
  std::optional<sim::Tracer> tracer;
  sim::Observer* observer = nullptr;
  if (settings_.explains) {
    machine.network = &meter.emplace(progress_network, fabric);
    observer = &path.emplace(fabric, machine.costs.header);
  }
  if (traces) observer = &tracer.emplace(fabric, max_trace_events / scenario_.size(), observer);

  Row& row = outcome.row;
  sim::Timing timing;
  try {
    timing = sim::simulate(specs, machine, point.mode, observer);
  } catch (...) {
    row.verdict = Verdict::failed;
    if (tracer) outcome.trace = reports::trace_events(row, tracer->trace());
    throw;
  }
  record_timing(timing, "", row);
  if (path && row.time) {
    const auto hosts = machine.hosts;
    sim::LowerBound bound;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      machine.hosts = hosts.subspan(i * specs[i].ranks(), specs[i].ranks());
      sim::LowerBound own =
          compute_lower_bound(specs[i], machine, point.platform, fabric, path->used_aggregators());
      if (own.time > bound.time) bound = std::move(own);
    }
    row.explanation = {path->split(), loads_of(*meter, timing.time), bound.time, bound.resource};
  }
  if (tracer) outcome.trace = reports::trace_events(row, tracer->trace());
}

void PointRunner::time(const Point& point, std::span<const platform::NodeId> hosts,
                       std::span<const CollectiveSpec> specs, bool traces, Outcome& outcome) {
  // Planning runs a few ranks of the algorithm, which may spin.
  mark(Stage::simulating, 0, !settings_.plugins.empty());
  const auto plan = find_extrapolation_plan(point);
  mark(Stage::simulating, 0, false);
  const auto arrivals = point.arrivals.draw(point.spec.ranks());
  sim::Machine machine{nullptr, point.platform.costs, hosts, arrivals, point.noise};
  if (plan) {
    Count earlier_steps = 0;
    const auto simulate_sample = [&] {
      sim::Timing timing = simulate_unobserved(point, specs, machine, earlier_steps);
      earlier_steps += 2 * timing.messages;
      return timing;
    };
    return record_timing(sim::extrapolate_timing(*plan, simulate_sample), plan->describe(),
                         outcome.row);
  }
  if (settings_.explains || traces)
    return simulate_observed(point, specs, machine, traces, outcome);
  machine.may_skip_steps = may_omit_steps(point);
  const sim::Timing timing = simulate_unobserved(point, specs, machine, 0);
  const std::string_view omission =
      has_merged_branches_ ? "one rank of each class stands for the rest" : "";
  record_timing(timing,
                timing.has_averaged_steps ? "steady steps skipped at their mean time" : omission,
                outcome.row);
}

}  // namespace collsim::study
