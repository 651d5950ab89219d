#pragma once

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::sim {

/// About how many messages one call sends, from running a few of its ranks alone. The spec must
/// be within its algorithm's preconditions. Every control integer arrives as zero, so an algorithm
/// that reads them may take another course, or throw a Fault.
double estimate_message_count(const CollectiveSpec& spec);

}  // namespace collsim::sim
