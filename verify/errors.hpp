#pragma once

#include <optional>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/chain/chain.hpp"
#include "collsim/results/finding.hpp"

namespace collsim::verify {

/// A call may end in an error only if a fault that calls for one was injected, and then on all
/// ranks or on none.
inline std::optional<Failure> judge_error(const CollectiveSpec& spec, EndpointId rank,
                                          bool has_error, bool rank_zero_has_error) {
  if (has_error != rank_zero_has_error) {
    return Failure{FaultKind::divergent_paths, "the call ends in an error on some ranks only",
                   rank};
  }
  if (has_error && !(spec.chain && spec.chain->may_end_in_error())) {
    return Failure{FaultKind::needless_error, "the call ends in an error instead of falling back",
                   rank};
  }
  return std::nullopt;
}

}  // namespace collsim::verify
