#pragma once

#include <vector>

#include "collsim/core/op/op.hpp"

namespace collsim::verify {

/// What a case's buffers hold, as in CollectiveSpec.
struct Sample {
  Datatype type;
  Datatype other_type;
  Op op;
};

/// For calls that move data: plain and derived types, and pairs of types that match.
const std::vector<Sample>& movement_samples();

/// Each predefined op on each type on which it is defined.
const std::vector<Sample>& predefined_samples();

/// A user's op on plain and derived types.
const std::vector<Sample>& user_op_samples(bool commutative);

}  // namespace collsim::verify
