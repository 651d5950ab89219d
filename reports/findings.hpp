#pragma once

#include <string>
#include <string_view>

#include "collsim/results/verification.hpp"

namespace collsim::reports {

/// Each finding in full, a table of the collectives or algorithms, and the verdict.
std::string verification_text(const Verification& verification);
std::string verification_json(const Verification& verification);
/// A test case for each algorithm.
std::string verification_junit(std::string_view suite, const Verification& verification);

}  // namespace collsim::reports
