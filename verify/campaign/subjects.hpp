#pragma once

#include <span>
#include <string>
#include <vector>

#include "collsim/core/registry/registry.hpp"

namespace collsim::verify {

/// The algorithms named by patterns of the form `COLLECTIVE` or `COLLECTIVE/ALGORITHM`, on both
/// kinds of communicator, in the catalogue's order. With no pattern, all. Throws InputError.
std::vector<const Algorithm*> algorithms_matching(std::span<const std::string> patterns);

}  // namespace collsim::verify
