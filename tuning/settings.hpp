#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "collsim/core/registry/selection.hpp"

// What the targets share: questions about algorithms, and the values that are tried.
namespace collsim::tuning {

/// The intra-communicator algorithm whose names elsewhere match, or null.
template <class Predicate>
const Algorithm* find_by_peers(Collective collective, Predicate matches) {
  for (const Algorithm* algorithm : algorithms_for(collective, CommunicatorKind::intra)) {
    if (matches(algorithm->peers)) return algorithm;
  }
  return nullptr;
}

bool has_need(const Algorithm& algorithm, const Precondition& need);

/// Whether it is made of other collectives, for which a library would pick algorithms of its own.
bool is_composed(const Algorithm& algorithm);

/// Nothing if there is no such parameter.
std::optional<Count> value_of(const Selection& selection, std::string_view parameter);

/// Each combination of likely values of those of `parameters` that the algorithm has.
std::vector<Selection> settings_of(const Algorithm& algorithm, Bytes size,
                                   std::initializer_list<std::string_view> parameters);

/// Whether its size is that of the whole vector, and not of one rank's block.
constexpr bool counts_whole_vector(Collective collective) {
  return collective == Collective::bcast ||
         (is_reduction(collective) && !is_reduce_scatter(collective));
}

}  // namespace collsim::tuning
