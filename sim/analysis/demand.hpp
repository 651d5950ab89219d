#pragma once

#include <span>

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::sim {

/// The bytes that any algorithm must move from the ranks `sources` to the ranks `destinations`.
/// Both are in ascending order and disjoint, and on an inter-communicator of different groups.
double compute_demand(const CollectiveSpec& spec, std::span<const EndpointId> sources,
                      std::span<const EndpointId> destinations);

}  // namespace collsim::sim
