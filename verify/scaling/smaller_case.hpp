#pragma once

#include <optional>

#include "collsim/verify/case.hpp"

namespace collsim::verify {

/// The same call on about half of the nodes, or with two nodes on half of the ranks of each. Odd
/// counts stay odd, even ones even, and only a power of two gives one. Nothing if none is valid.
std::optional<Case> halve_case(const Case& test);

/// Replaces `auto`, a library's choice or a chain by the algorithm that it runs for this call,
/// since it could choose another on fewer ranks. Any other case is returned as it is.
Case pin_algorithm(Case test);

}  // namespace collsim::verify
