#pragma once

#include <span>
#include <string>
#include <vector>

#include "collsim/results/results.hpp"
#include "collsim/support/units.hpp"

// Predictions beside measurements.
namespace collsim::reports {

struct Pairing {
  std::size_t index = 0;  ///< Of its point.
  std::string call;       ///< Equal for those whose algorithms compete.
  std::string algorithm;
  Seconds predicted;
  Seconds measured;

  double error() const { return predicted.value / measured.value - 1; }
};

struct Quantiles {
  std::size_t count = 0;  ///< If it is zero, the others mean nothing.
  double median = 0;
  double p90 = 0;
};

struct Accuracy {
  Quantiles error;  ///< Without its sign.
  /// For each call with several algorithms: how much slower, as measured, the one that is predicted
  /// to be best is than the true best.
  Quantiles regret;
};

/// Interpolates. `values` must not be empty.
double quantile(std::vector<double> values, double fraction);
std::string percent(double fraction);

Accuracy accuracy_of(std::span<const Pairing> pairings);
/// A sentence on the error, and one on the regret if there was any choice.
std::string summary_of(const Accuracy& accuracy);

std::string accuracy_text(std::span<const Pairing> pairings);
/// The results as JSON, with the key `measured` unless `pairings` is empty.
std::string measured_results_json(const Results& results, std::span<const Pairing> pairings);
/// A section of the study's page.
std::string accuracy_html(std::span<const Pairing> pairings);

}  // namespace collsim::reports
