#pragma once

#include <functional>
#include <span>

#include "collsim/verify/campaign/campaign.hpp"
#include "collsim/verify/campaign/case_range.hpp"
#include "collsim/verify/globals/globals_watcher.hpp"

namespace collsim::verify {

/// Checks cases as a campaign's options say.
class CaseChecker {
 public:
  CaseChecker(const CampaignOptions& options, Heartbeat heartbeat)
      : options_{options},
        globals_watcher_{options.watched_plugins},
        checker_{std::move(heartbeat)} {}

  Outcome check(const Case& test);

 private:
  const CampaignOptions& options_;
  GlobalsWatcher globals_watcher_;
  Checker checker_;
};

/// Calls `check(index)` for the cases of a range, and tallies the outcomes.
CaseRangeResult check_case_range(std::span<const Case> cases, const CaseRange& case_range,
                                 const std::function<Outcome(std::size_t index)>& check);

/// Adds all but the failures.
void add_tallies(SubjectResult& subject, const CaseRangeResult& result);

}  // namespace collsim::verify
