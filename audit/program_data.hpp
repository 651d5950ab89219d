#pragma once

#include <string>

#include "collsim/verify/case.hpp"

namespace collsim::audit {

/// A program's buffers hold values: the scalars that a reduction combines, or else bytes.
/// This is the size of one, packed.
Count value_size(const CollectiveSpec& spec);

/// C for the type `value` and the functions `input`, `combine` and `same`.
/// `rounds` is how many calls the program makes.
std::string values_in_c(const verify::Case& test, int rounds);

}  // namespace collsim::audit
