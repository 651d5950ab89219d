#pragma once

#include "collsim/audit/known_findings.hpp"
#include "collsim/audit/search.hpp"
#include "collsim/results/verification.hpp"
#include "collsim/study/journal.hpp"

namespace collsim::audit {

struct AuditOptions {
  int jobs = 1;
  /// If set, it keeps each finished collective, and those that it has are not searched again.
  study::Journal* journal = nullptr;
  /// Called as soon as a cause is confirmed, perhaps in a worker process.
  std::function<void(const verify::FailedCase&)> on_cause = [](const verify::FailedCase&) {};
};

/// Searches each collective of `scope`. The results are in the order of its collectives.
std::vector<SearchResult> run_searches(const Scope& scope, Library& library,
                                       const AuditOptions& options = {});

/// Gives a finding for each group of causes, with neither a command nor a program yet. A finding
/// has no case if nothing failed in its collective but what passes alone.
Verification summarise_searches(std::span<const SearchResult> results, Library& library,
                                const KnownFindings& known = {});

/// Runs each case alone, as it is.
Verification run_cases(std::span<const verify::Case> cases, Library& library,
                       const KnownFindings& known = {});

}  // namespace collsim::audit
