#pragma once

#include <map>
#include <string>

#include "collsim/core/registry/selection.hpp"
#include "collsim/workloads/description.hpp"

namespace collsim::scenarios {

/// What a point has in place of one call when its scenario has a `workload`.
struct WorkloadPoint {
  workloads::Description description;
  std::optional<bool> reuses_call_times;  ///< As given; `description` has the default applied.
  /// On intra-communicators. The collectives that have none use `auto`.
  std::map<Collective, Selection> selections;
  /// For its row, unless the point has a chain or a library.
  std::string algorithm_name{automatic_name};
};

}  // namespace collsim::scenarios
