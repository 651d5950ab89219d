#pragma once

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/schedule/recording.hpp"

namespace collsim::sim {

/// Runs one call with no network and no buffering, and records its steps. The spec must meet its
/// algorithm's preconditions. Throws an InputError if there are more than `max_step_count`.
Recording record_schedule(const CollectiveSpec& spec, Count max_step_count = 4'000'000);

}  // namespace collsim::sim
