#pragma once

#include <span>
#include <string>
#include <string_view>

#include "collsim/support/process/workers.hpp"
#include "collsim/verify/campaign/batch_checker.hpp"

namespace collsim::verify {

/// A crash, or an endless loop if the worker stalled.
Failure failure_of(const Crash& crash);

/// A Checker for a worker process, whose mark tells which case it is at, and that it is alive.
class MarkingChecker {
 public:
  explicit MarkingChecker(const CampaignOptions& options);

  Outcome check(std::span<const Case> cases, std::size_t index, Worker& worker);

  /// The index of the case that a worker died in. Nothing if it had begun none.
  static std::optional<std::size_t> case_of(const Crash& crash);

 private:
  Worker* worker_ = nullptr;
  std::uint64_t case_mark_ = 0;
  std::uint32_t beats_ = 0;
  CaseChecker checker_;
};

/// A FindFailure that runs each case in a process of its own.
std::optional<FailedCase> find_failure_in_isolation(std::span<const Case> cases,
                                                    const Failure& like,
                                                    const CampaignOptions& options);

}  // namespace collsim::verify
