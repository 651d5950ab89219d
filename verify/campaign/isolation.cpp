#include "collsim/verify/campaign/isolation.hpp"

#include <tuple>

#include "collsim/verify/campaign/case_range.hpp"

namespace collsim::verify {
namespace {

constexpr int heartbeat_bits = 32;

}  // namespace

Failure failure_of(const Crash& crash) {
  if (!crash.stalled)
    return {.kind = FaultKind::crash,
            .message = "the process " + to_string(crash),
            .source = crash.source};
  std::string message = "it loops or blocks without taking a step";
  if (!crash.backtrace.empty()) message += ", in " + crash.backtrace;
  return {.kind = FaultKind::never_ends, .message = std::move(message), .source = crash.source};
}

MarkingChecker::MarkingChecker(const CampaignOptions& options)
    : checker_{
          options, [this](Turn turn) {
            worker_->mark(case_mark_ | ++beats_ | (turn == Turn::checker ? Worker::unwatched : 0));
          }} {}

Outcome MarkingChecker::check(std::span<const Case> cases, std::size_t index, Worker& worker) {
  worker_ = &worker;
  case_mark_ = (index + 1) << heartbeat_bits;
  worker.mark(case_mark_);
  return checker_.check(cases[index]);
}

std::optional<std::size_t> MarkingChecker::case_of(const Crash& crash) {
  const std::uint64_t number = (crash.mark & ~Worker::unwatched) >> heartbeat_bits;
  return number == 0 ? std::nullopt : std::optional{number - 1};
}

std::optional<FailedCase> find_failure_in_isolation(std::span<const Case> cases,
                                                    const Failure& like,
                                                    const CampaignOptions& options) {
  // These cases are smaller than one that already stalled, and each stall is paid for in full.
  WorkerPool pool{{.stall_limit = options.timeout * 0.1}};
  for (std::size_t i = 0; i < cases.size(); ++i) pool.add();
  std::optional<FailedCase> found;
  const auto consider = [&](const WorkerPool::Task& task, Failure failure) {
    if (failure.kind != like.kind) return;
    found = {cases[task.id], std::move(failure)};
    pool.drop_waiting();
  };
  MarkingChecker checker{options};
  pool.run({.work =
                [&](const auto& task, Worker& worker) {
                  worker.retire();
                  const Outcome outcome = checker.check(cases, task.id, worker);
                  CaseRangeResult result;
                  if (outcome.failure) result.failures.emplace_back(task.id, *outcome.failure);
                  return to_line(result);
                },
            .on_result =
                [&](const auto& task, std::string_view result) {
                  for (auto& [index, failure] : parse_case_range_result(result).failures)
                    consider(task, std::move(failure));
                },
            .on_crash = [&](const auto& task,
                            const Crash& crash) { consider(task, failure_of(crash)); }});
  return found;
}

}  // namespace collsim::verify
