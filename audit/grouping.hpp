#pragma once

#include <span>
#include <vector>

#include "collsim/audit/causes.hpp"

namespace collsim::audit {

/// A cause to report, and the other causes that look like the same defect.
struct CauseGroup {
  Cause first;
  std::vector<std::string> also;  ///< Cases, kernels and functions.
};

/// Each cause is the first of a group or is named in its `also`.
std::vector<CauseGroup> group_causes(std::vector<Cause> causes);

/// Whether two failures can be the same defect. What a stray write breaks depends on the heap, but
/// a hang is never taken for anything else.
bool can_share_defect(FaultKind a, FaultKind b);

}  // namespace collsim::audit
