#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "collsim/results/finding.hpp"
#include "collsim/verify/case.hpp"

namespace collsim::verify {

struct FailedCase {
  Case test;
  Failure failure;
};

/// Gives the first of some cases that fails in the same way as `like`, on whatever backend it uses.
using FindFailure =
    std::function<std::optional<FailedCase>(std::span<const Case> cases, const Failure& like)>;

/// The valid cases that are one step simpler.
std::vector<Case> simpler_cases(const Case& test);

/// Makes a failing case smaller and plainer until no single change keeps it failing in that way.
FailedCase shrink(FailedCase failed, const FindFailure& find_failure);

}  // namespace collsim::verify
