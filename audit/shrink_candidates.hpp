#pragma once

#include <vector>

#include "collsim/verify/case.hpp"

namespace collsim::audit {

/// Legal cases that are simpler than `test`, the simplest first.
///
/// A case that passes costs a millisecond and one that fails costs a launch. So these are any
/// number of steps away, and the first of them to fail is at or near the end of the shrinking.
std::vector<verify::Case> list_shrink_candidates(const verify::Case& test);

}  // namespace collsim::audit
