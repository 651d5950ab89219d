#pragma once

#include <map>
#include <span>
#include <vector>

#include "collsim/algorithms/auto/selection_features.hpp"
#include "collsim/scenarios/scenario.hpp"

namespace collsim::tuning {

/// The algorithms that were timed on the calls that one table of `auto`'s rules serves.
struct Trials {
  struct Result {
    std::size_t candidate;
    Seconds time;
    Count messages;
  };
  struct Call {
    algorithms::Measures measures;
    std::vector<Result> results;

    Seconds best_time() const;
  };

  std::vector<Selection> candidates;
  std::vector<Call> calls;
};

using TrialsByTable = std::map<std::pair<Collective, algorithms::Layout>, Trials>;

/// Points that differ only in their algorithm make one call. Throws InputError if one has a chain.
void add_trials(const scenarios::Scenario& scenario, std::span<const Row> rows,
                TrialsByTable& tables);

}  // namespace collsim::tuning
