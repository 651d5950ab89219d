#pragma once

#include <span>
#include <valarray>
#include <vector>

#include "collsim/algorithms/auto/selection_features.hpp"

namespace collsim::tuning {

/// One for each candidate.
using Losses = std::valarray<double>;

/// The first, if several are equal.
std::size_t least_of(const Losses& losses);

struct Sample {
  algorithms::Measures measures;
  Losses losses;
};

struct Region {
  algorithms::Measures at_most;
  Losses losses;  ///< By which to choose a candidate for all of it.
};

/// Cuts the space of measures into boxes in each of which one candidate loses little: the leaves of
/// a decision tree. A box is kept if it saves more loss than `price`. A point belongs to the first
/// region whose bounds it meets, and the last has none.
std::vector<Region> regions_of(std::span<const Sample> samples, double price);

}  // namespace collsim::tuning
