#pragma once

#include <functional>
#include <optional>

#include "collsim/verify/check.hpp"

namespace collsim::verify {

struct ScaledOutcome {
  Outcome outcome;
  /// Set if the case itself is too large to check. `outcome` is then this one's.
  std::optional<Case> smaller_case;
};

/// As Checker::check_within.
using CheckFunction = std::function<Outcome(const Case&, CheckCost limit, Bytes buffer_limit)>;

/// The steps that a check may take, which grow with the memory that it may take.
Count get_step_limit(Bytes memory, int rank_count);

/// A smaller case is weaker evidence, so it gets this fraction of the steps.
inline constexpr Count smaller_case_step_divisor = 8;

/// Checks a case, or else the largest affordable one of its shape. The cost of a large check is
/// extrapolated from smaller ones, so one that cannot fit is not started.
ScaledOutcome check_at_affordable_size(const Case& test, Bytes memory, Bytes buffer_limit,
                                       const CheckFunction& check);

}  // namespace collsim::verify
