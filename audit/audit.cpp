#include "collsim/audit/audit.hpp"

#include <map>
#include <utility>

#include <fmt/core.h>

#include "collsim/audit/grouping.hpp"
#include "collsim/support/error.hpp"
#include "collsim/verify/campaign/campaign.hpp"

namespace collsim::audit {
namespace {

using verify::Case;
using verify::FailedCase;

/// The tallies and findings of each collective on each kind of communicator.
class SubjectTable {
 public:
  SubjectResult& get_subject(Collective collective, CommunicatorKind kind) {
    return subjects_
        .try_emplace({collective, kind}, SubjectResult{collective, std::string{native_name}, kind})
        .first->second;
  }

  void add_tally(Collective collective, CommunicatorKind kind, const CaseTally& tally) {
    if (tally.cases + tally.unchecked + tally.failed == 0) return;
    SubjectResult& subject = get_subject(collective, kind);
    subject.cases += tally.cases;
    subject.with_buffers += tally.cases;
    subject.failed += tally.failed;
    subject.unchecked += tally.unchecked;
  }

  Finding& add_finding(const FailedCase& failed) {
    const CollectiveSpec& spec = failed.test.spec;
    Finding& finding = get_subject(spec.collective, spec.communicator())
                           .findings.emplace_back(verify::finding_of(failed));
    finding.trigger = trigger_of(failed.test);
    return finding;
  }

  Verification take_result() && {
    Verification verification;
    for (auto& [key, subject] : subjects_) verification.subjects.push_back(std::move(subject));
    return verification;
  }

 private:
  std::map<std::pair<Collective, CommunicatorKind>, SubjectResult> subjects_;
};

std::string compare_with_defaults(const Case& test, Library& library) {
  const std::optional<mpi::Record> by_default = library.alone_by_default(test);
  if (!by_default) return {};
  if (by_default->failure) return "it fails under the library's defaults too";
  return fmt::format("it passes under the library's defaults{}",
                     has(traits_of(test), Trait::ordered_op)
                         ? "; if you forced an algorithm for commutative ops, this is a missing "
                           "guard and not a defect of the algorithm"
                         : "");
}

void add_unconfirmed(const FailedCase& failed, SubjectTable& table) {
  table.add_tally(failed.test.spec.collective, failed.test.spec.communicator(), {.failed = 1});
  Finding& finding = table.add_finding(failed);
  finding.note = fmt::format(
      "\"{}\" passes alone, so an earlier call left damage or state behind, or it is a race",
      std::exchange(finding.case_text, {}));
}

}  // namespace

Verification summarise_searches(std::span<const SearchResult> results, Library& library,
                                const KnownFindings& known) {
  SubjectTable table;
  // They are grouped apart, so that a known finding cannot absorb a new one.
  std::map<bool, std::vector<Cause>> causes_by_known;
  for (const SearchResult& result : results) {
    for (const CommunicatorKind kind : {CommunicatorKind::intra, CommunicatorKind::inter})
      table.add_tally(result.collective, kind, result.tallies[std::to_underlying(kind)]);
    for (Cause cause : result.causes) {
      const bool is_known = known.subtract_from(cause);
      causes_by_known[is_known].push_back(std::move(cause));
    }
    if (result.causes.empty() && result.unconfirmed) add_unconfirmed(*result.unconfirmed, table);
  }
  for (auto& [is_known, causes] : causes_by_known) {
    for (CauseGroup& group : group_causes(std::move(causes))) {
      Finding& finding = table.add_finding(group.first.shrunk);
      finding.also = std::move(group.also);
      finding.is_known = is_known;
      if (!is_known) finding.note = compare_with_defaults(group.first.shrunk.test, library);
    }
  }
  return std::move(table).take_result();
}

Verification run_cases(std::span<const Case> cases, Library& library, const KnownFindings& known) {
  SubjectTable table;
  for (const Case& test : cases) {
    const mpi::Record record = library.alone(test);
    if (record.verdict == Verdict::not_applicable) {
      throw InputError{fmt::format("\"{}\" cannot be run: {}", to_string(test), record.reason)};
    }
    const bool is_checked = record.verdict != Verdict::unchecked;
    table.add_tally(test.spec.collective, test.spec.communicator(),
                    {is_checked ? 1 : 0, record.failure ? 1 : 0, is_checked ? 0 : 1});
    if (!record.failure) continue;
    Cause cause{{test, *record.failure}};
    table.add_finding(cause.shrunk).is_known = known.subtract_from(cause);
  }
  return std::move(table).take_result();
}

}  // namespace collsim::audit
