#include "collsim/verify/campaign/campaign.hpp"

#include <map>

#include <fmt/core.h>

#include "collsim/verify/campaign/case_range.hpp"
#include "collsim/verify/campaign/isolation.hpp"
#include "collsim/verify/campaign/large_jobs.hpp"

namespace collsim::verify {
namespace {

/// After this many endless loops, the rest of a subject's cases are left unchecked.
constexpr int max_endless_loops = 2;

constexpr int max_ranks_made_quickly = 256;

Finding shrunk_finding(const FailedCase& failed, const CampaignOptions& options) {
  const FindFailure find_failure = [&](std::span<const Case> cases, const Failure& like) {
    return find_failure_in_isolation(cases, like, options);
  };
  Finding finding = finding_of(shrink(failed, find_failure));
  if (finding.case_text != to_string(failed.test) ||
      find_failure({&failed.test, 1}, failed.failure)) {
    return finding;
  }
  finding.failure.message += fmt::format(
      "; but \"{}\" does not fail this way when run alone, so the algorithm keeps state between "
      "calls, "
      "perhaps in a static variable",
      std::exchange(finding.case_text, {}));
  return finding;
}

class Runner {
 public:
  Runner(const Campaign& campaign, const CampaignOptions& options)
      : campaign_{campaign},
        options_{options},
        pool_{{options.jobs, options.timeout}},
        checker_{options},
        result_{campaign.subjects},
        endless_loops_(campaign.subjects.size()) {}

  Verification run() && {
    for (std::size_t batch = 0; batch < campaign_.batches.size(); ++batch) {
      batches_of_[campaign_.batches[batch].subject].push_back(batch);
    }
    for (const auto& [subject, batches] : batches_of_) submit_more(subject, options_.jobs);
    pool_.run({.work = [this](const auto& task, auto& worker) { return work(task, worker); },
               .on_result = [this](const auto& task, auto text) { take_result(task, text); },
               .on_crash = [this](const auto& task, const auto& crash) { take_crash(task, crash); },
               .on_tick = [this] { report_progress(); }});

    for (const auto& [key, first] : first_failures_) {
      result_.subjects[key.first].findings.push_back(finding_from(first));
    }
    return std::move(result_);
  }

 private:
  using Task = WorkerPool::Task;
  struct Occurrence {
    /// Its batch, and its index unless it came while the cases were being made.
    std::pair<std::size_t, std::optional<std::size_t>> place;
    Failure failure;
  };

  /// Only a few of a subject's batches wait at a time, so that the rest can still be dropped.
  void submit_more(std::size_t subject, int count) {
    auto& batches = batches_of_[subject];
    for (; count > 0 && !batches.empty(); --count, batches.pop_front()) {
      const bool is_dropped = endless_loops_[subject] >= max_endless_loops;
      pool_.add(to_line(CaseRange{.batch = batches.front(), .is_dropped = is_dropped}));
    }
  }

  std::string work(const Task& task, Worker& worker) {
    const CaseRange case_range = parse_case_range(task.request);
    const Batch& batch = campaign_.batches[case_range.batch];
    if (!batch.runs_preconditions || batch.ranks > max_ranks_made_quickly)
      worker.mark(Worker::unwatched);
    const std::vector<Case> cases = batch.make_cases();
    const CaseRangeResult tally = check_case_range(
        cases, case_range, [&](std::size_t index) { return checker_.check(cases, index, worker); });
    // An endless case leaves its memory behind.
    for (const auto& [index, failure] : tally.failures) {
      if (failure.kind == FaultKind::never_ends) worker.retire();
    }
    return to_line(tally);
  }

  void take_result(const Task& task, std::string_view text) {
    const CaseRange case_range = parse_case_range(task.request);
    const CaseRangeResult tally = parse_case_range_result(text);
    add_tallies(subject_of(case_range), tally);
    for (const auto& [index, failure] : tally.failures) note({{case_range.batch, index}, failure});
    if (case_range.ends_batch()) finish_batch(case_range.batch);
  }

  void take_crash(const Task& task, const Crash& crash) {
    const CaseRange case_range = parse_case_range(task.request);
    const std::optional<std::size_t> index = MarkingChecker::case_of(crash);
    SubjectResult& subject = subject_of(case_range);
    ++subject.cases;
    ++subject.failed;
    note({{case_range.batch, index}, failure_of(crash)});
    if (!index) {
      // Its other batches would only repeat that.
      auto& rest = batches_of_[campaign_.batches[case_range.batch].subject];
      if (crash.stalled) batches_done_ += std::ssize(std::exchange(rest, {}));
      if (case_range.ends_batch()) finish_batch(case_range.batch);
      return;
    }
    // The verdicts before the crash died with the worker.
    if (*index > case_range.first) {
      pool_.add_first(to_line(CaseRange{case_range.batch, case_range.first, *index}));
    }
    pool_.add_first(
        to_line(CaseRange{case_range.batch, *index + 1, case_range.last, crash.stalled}));
  }

  SubjectResult& subject_of(const CaseRange& case_range) {
    return result_.subjects[campaign_.batches[case_range.batch].subject];
  }

  void finish_batch(std::size_t batch) {
    ++batches_done_;
    submit_more(campaign_.batches[batch].subject, 1);
  }

  /// Keeps the earliest, so that the findings do not depend on which worker was first.
  void note(const Occurrence& occurrence) {
    const std::size_t subject = campaign_.batches[occurrence.place.first].subject;
    if (occurrence.failure.kind == FaultKind::never_ends) ++endless_loops_[subject];
    const auto [first, is_new] =
        first_failures_.try_emplace({subject, occurrence.failure.kind}, occurrence);
    if (!is_new && occurrence.place < first->second.place) first->second = occurrence;
  }

  Finding finding_from(const Occurrence& occurrence) const {
    const Batch& batch = campaign_.batches[occurrence.place.first];
    const std::optional<std::size_t> index = occurrence.place.second;
    if (index) {
      const FailedCase failed{batch.make_cases()[*index], occurrence.failure};
      return options_.shrinks ? shrunk_finding(failed, options_) : finding_of(failed);
    }
    const SubjectResult& subject = result_.subjects[batch.subject];
    Finding finding{.collective = subject.collective,
                    .algorithm = subject.algorithm,
                    .communicator = subject.communicator,
                    .failure = occurrence.failure};
    finding.failure.message.insert(0, "in a precondition, ");
    return finding;
  }

  void report_progress() const {
    if (options_.on_progress) options_.on_progress(batches_done_, std::ssize(campaign_.batches));
  }

  const Campaign& campaign_;
  const CampaignOptions& options_;
  WorkerPool pool_;
  MarkingChecker checker_;
  Verification result_;
  std::map<std::size_t, std::deque<std::size_t>> batches_of_;
  std::vector<int> endless_loops_;
  std::map<std::pair<std::size_t, FaultKind>, Occurrence> first_failures_;
  Count batches_done_ = 0;
};

}  // namespace

void Campaign::add_matrix(const Algorithm& algorithm, std::span<const Groups> communicators,
                          const MatrixOptions& options) {
  subjects.push_back({algorithm.collective, std::string{algorithm.name}, algorithm.communicator});
  for (const Groups groups : communicators) {
    if (groups.kind() != algorithm.communicator) continue;
    batches.push_back(
        {subjects.size() - 1,
         [&algorithm, groups, options] { return make_algorithm_cases(algorithm, groups, options); },
         groups.ranks()});
  }
}

void Campaign::add_large_jobs(const Algorithm& algorithm, int min_ranks,
                              const MatrixOptions& options) {
  for (const RankInterval interval : list_large_jobs(algorithm, min_ranks, options.level)) {
    batches.push_back({subjects.size() - 1,
                       [&algorithm, interval, options] {
                         return make_large_job_cases(algorithm, interval, options);
                       },
                       interval.max_ranks});
  }
}

void Campaign::add_chains(Collective collective, const std::vector<ChainText>& chains,
                          std::span<const Groups> communicators, const MatrixOptions& options) {
  for (const auto kind : {CommunicatorKind::intra, CommunicatorKind::inter}) {
    if (!is_defined_on(collective, kind)) continue;
    subjects.push_back({collective, std::string{chain_name}, kind});
    for (const Groups groups : communicators) {
      if (groups.kind() != kind) continue;
      batches.push_back({subjects.size() - 1,
                         [=] { return chain_cases(collective, chains, groups, options); },
                         groups.ranks(), false});
    }
  }
}

void Campaign::add_case(const Case& test) {
  const Finding named = finding_of({test, {}});
  subjects.push_back({named.collective, named.algorithm, named.communicator});
  batches.push_back({subjects.size() - 1, [test] { return std::vector{test}; }});
}

Verification run_campaign(const Campaign& campaign, const CampaignOptions& options) {
  return Runner{campaign, options}.run();
}

Finding finding_of(const FailedCase& failed) {
  const CollectiveSpec& spec = failed.test.spec;
  const Algorithm* algorithm = spec.selection.algorithm;
  const std::string_view name = algorithm != nullptr ? algorithm->name : native_name;
  return {.collective = spec.collective,
          .algorithm = std::string{spec.chain ? chain_name : name},
          .mode = failed.test.mode,
          .communicator = spec.communicator(),
          .failure = failed.failure,
          .case_text = to_string(failed.test)};
}

}  // namespace collsim::verify
