#pragma once

#include <span>
#include <string>
#include <vector>

#include "collsim/reports/facets.hpp"
#include "collsim/results/results.hpp"

namespace collsim::study {

/// What tells a point from all others, in any version of its scenario.
reports::Facets identity_of(const Row& row);

/// How a point differs from a baseline.
struct Change {
  reports::Facets point;
  std::string before;
  std::string after;
  std::string what;
  bool is_regression = false;
};

/// Regressions come first: a failed verdict, a point, a time or a check that has gone missing, and
/// a time that grew by more than the fraction `tolerance`.
std::vector<Change> compare_with_baseline(std::span<const Row> rows, std::span<const Row> baseline,
                                          double tolerance);

std::string changes_text(std::span<const Change> changes, const std::string& baseline_path);

/// A case for each row, and one more for each regression that is not a failed verdict.
std::string study_junit(const Results& results, std::span<const Change> changes);

}  // namespace collsim::study
