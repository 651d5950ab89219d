#include "collsim/verify/campaign/batch_checker.hpp"

#include <set>

namespace collsim::verify {

Outcome CaseChecker::check(const Case& test) {
  CheckCost limit{options_.memory};
  if (test.step_budget) limit.step_count = *test.step_budget;
  return globals_watcher_.watch(
      test, [&] { return checker_.check_within(test, limit, options_.buffer_limit); });
}

CaseRangeResult check_case_range(std::span<const Case> cases, const CaseRange& case_range,
                                 const std::function<Outcome(std::size_t index)>& check) {
  // Once this many cases have exceeded their step budgets, those at least as long are omitted.
  constexpr int max_over_budget_count = 3;
  int over_budget_count = 0;
  Bytes over_budget_size;
  CaseRangeResult result;
  std::set<FaultKind> kinds;
  for (std::size_t i = case_range.first; i < std::min(case_range.last, cases.size()); ++i) {
    const Case& test = cases[i];
    const Bytes size = test.spec.type.size() * test.spec.count;
    if (test.step_budget && over_budget_count >= max_over_budget_count && size >= over_budget_size)
      continue;
    const bool is_dropped = case_range.is_dropped || kinds.contains(FaultKind::never_ends);
    const Outcome outcome = is_dropped ? Outcome{} : check(i);
    if (test.step_budget && outcome.cost.step_count > *test.step_budget) {
      ++over_budget_count;
      over_budget_size = size;
      continue;
    }
    if (outcome.verdict == Verdict::not_applicable) continue;
    ++(outcome.verdict == Verdict::unchecked ? result.unchecked : result.cases);
    result.with_buffers += outcome.checks.buffers ? 1 : 0;
    if (outcome.arbitrary_choice)
      result.note = describe_arbitrary_choice(*outcome.arbitrary_choice);
    if (!outcome.failure) continue;
    ++result.failed;
    if (kinds.insert(outcome.failure->kind).second)
      result.failures.emplace_back(i, *outcome.failure);
  }
  return result;
}

void add_tallies(SubjectResult& subject, const CaseRangeResult& result) {
  subject.cases += result.cases;
  subject.with_buffers += result.with_buffers;
  subject.failed += result.failed;
  subject.unchecked += result.unchecked;
  // The greatest, so that it does not depend on which worker was first.
  subject.note = std::max(subject.note, result.note);
}

Verification run_campaign_in_process(const Campaign& campaign, const CampaignOptions& options) {
  Verification verification{campaign.subjects};
  CaseChecker checker{options, [](Turn /*turn*/) {}};
  std::set<std::pair<std::size_t, FaultKind>> reported;
  for (const Batch& batch : campaign.batches) {
    const std::vector<Case> cases = batch.make_cases();
    const CaseRange all{.is_dropped = reported.contains({batch.subject, FaultKind::never_ends})};
    const CaseRangeResult result = check_case_range(
        cases, all, [&](std::size_t index) { return checker.check(cases[index]); });
    SubjectResult& subject = verification.subjects[batch.subject];
    add_tallies(subject, result);
    for (const auto& [index, failure] : result.failures) {
      if (reported.emplace(batch.subject, failure.kind).second)
        subject.findings.push_back(finding_of({cases[index], failure}));
    }
  }
  return verification;
}

}  // namespace collsim::verify
