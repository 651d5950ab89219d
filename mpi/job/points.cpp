#include "collsim/mpi/job/points.hpp"

#include <fmt/core.h>

#include "collsim/support/process/available_memory.hpp"
#include "collsim/support/process/workers.hpp"
#include "collsim/support/unit_text.hpp"
#include "collsim/verify/check.hpp"

namespace collsim::mpi {
namespace {

std::optional<std::string> only_sim_can(const scenarios::Point& point, LaunchTarget launch_target) {
  if (point.workload) throw InputError{"a workload needs --backend sim"};
  if (point.communicators.count > 1) return "only --backend sim runs communicators side by side";
  if (launch_target.is_simulated && !point.noise.is_silent())
    return "SMPI has no noise; use --backend sim";
  if (launch_target.is_simulated && point.model == sim::Model::loggp)
    return "SMPI has no loggp model; use --backend sim";
  if (launch_target.is_simulated && point.model == sim::Model::loggops)
    return "SMPI has no loggops model; use --backend sim";
  return std::nullopt;
}

std::optional<std::string> too_large_to_run(const RunRequest& order, LaunchTarget launch_target) {
  if (!launch_target.is_here) return std::nullopt;
  constexpr int max_ranks_per_core = 32;
  const int ranks = order.test.spec.ranks();
  // Each rank's stack takes two of the 65,530 mappings that Linux allows a process.
  constexpr int max_simulated_ranks = 30'000;
  if (launch_target.is_simulated && ranks > max_simulated_ranks)
    return fmt::format("smpirun holds at most {} ranks; use --backend sim", max_simulated_ranks);
  if (!launch_target.is_simulated && ranks > max_ranks_per_core * available_cores()) {
    return fmt::format(
        "{} ranks are too many for this machine's {} cores; give --launcher to reach others", ranks,
        available_cores());
  }
  const bool has_payload = !launch_target.is_simulated || order.is_native();
  // An algorithm's scratch and a packed copy of the input come on top of the buffers.
  if (has_payload &&
      verify::buffer_footprint(order.test.spec).value > memory_per_job(1).value / 2) {
    return "its buffers do not fit in this machine's memory";
  }
  return std::nullopt;
}

bool fits_the_check(const CollectiveSpec& spec, LaunchTarget launch_target, Bytes check_memory) {
  using verify::working_copies;
  const Count all_ranks = verify::buffer_footprint(spec).value;
  const Count one_process = launch_target.is_simulated ? all_ranks : all_ranks / spec.ranks();
  return one_process <= check_memory.value / working_copies &&
         (!launch_target.is_here || all_ranks <= memory_per_job(1).value / working_copies);
}

void take_record(const Record& record, Row& row) {
  row.verdict = record.verdict;
  if (!record.reason.empty()) row.reason = record.reason;
  if (record.verdict == Verdict::passed) row.checks = name_of(verify::Checks{.provenance = false});
  row.messages = record.messages;
  row.dispatch_result = record.dispatch_result;
  if (record.time) {
    row.time = record.time->median;
    if (record.time->spread.repeats > 1) row.spread = record.time->spread;
  }
  if (record.failure) {
    row.fail(*record.failure);
  } else if (!record.dispatch_result.error.empty()) {
    row.fail(call_failure, record.dispatch_result.error);
  }
}

}  // namespace

PlannedRun plan_run(const scenarios::Point& point, int repeat, LaunchTarget launch_target,
                    const study::RunSettings& settings) {
  PlannedRun run{point.blank_row()};
  RunRequest order{.test = {point.spec, point.mode},
                   .is_timed = true,
                   .arrivals = point.arrivals.draw(point.spec.ranks()),
                   .costs = point.platform.costs};
  if (const auto& inner = point.platform.inner) {
    order.inner_costs = inner->override_costs(order.costs);
    order.limits_memory = inner->total_bandwidth.has_value();
  }
  if (auto reason = only_sim_can(point, launch_target)) {
    run.row.verdict = Verdict::not_applicable;
    run.row.reason = *std::move(reason);
    return run;
  }
  if (auto reason = too_large_to_run(order, launch_target)) {
    run.row.reason = *std::move(reason);
    return run;
  }
  if (!settings.verifies) {
    run.row.reason = "--no-verify was given";
  } else if (!fits_the_check(point.spec, launch_target, settings.check_memory)) {
    run.row.reason = fmt::format(
        "checking its buffers needs more memory than this machine or the {} of --check-memory",
        format_size(settings.check_memory));
  }
  order.is_checked = repeat == 0 && run.row.reason.empty();
  run.order = std::move(order);
  return run;
}

void RowCollector::add(Row row, const Record* record, int repeat, int repeats) {
  if (record != nullptr) take_record(*record, row);
  const std::size_t point = row.index;
  std::map<int, Row>& done = unfinished_[point];
  done.emplace(repeat, std::move(row));
  if (std::ssize(done) < repeats) return;

  std::vector<Row> rows;
  for (auto& [number, each] : done) {
    if (each.time)
      std::tie(each.verdict, each.checks, each.reason) =
          std::tie(done[0].verdict, done[0].checks, done[0].reason);
    rows.push_back(each);
  }
  unfinished_.erase(point);
  listener_.on_row(summarise_repeats(std::move(rows)));
}

}  // namespace collsim::mpi
