#pragma once

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/registry/registry.hpp"

namespace collsim::testing {

/// A call on `count` doubles, which a reduction sums.
inline CollectiveSpec make_spec(const Algorithm& algorithm, int rank_count, Count count) {
  return {.collective = algorithm.collective,
          .selection = Selection{algorithm},
          .first_group = rank_count,
          .count = count,
          .type = Datatype{Primitive::float64},
          .op = Op{PredefinedOp::sum}};
}

}  // namespace collsim::testing
