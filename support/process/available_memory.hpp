#pragma once

#include "collsim/support/units.hpp"

namespace collsim {

/// What each of `jobs` worker processes can allocate without endangering the machine: half of its
/// share of the memory, within the limits of the control group and of the process.
Bytes memory_per_job(int jobs);

}  // namespace collsim
