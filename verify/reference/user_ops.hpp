#pragma once

#include <string_view>

#include "collsim/core/op/op.hpp"

namespace collsim::verify {

/// A predefined op by its name, or one of two user ops on any type made of one integer type:
/// `user_sum`, and `affine`, which composes maps `a * x + b` and does not commute.
/// Throws InputError.
Op parse_op(std::string_view name);

/// Throws a CallError unless an op from parse_op can reduce `type`.
void check_op_fits(const Op& op, const Datatype& type);

}  // namespace collsim::verify
