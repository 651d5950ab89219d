#pragma once

#include <optional>

#include "collsim/reports/facets.hpp"

namespace collsim::reports {

/// A variant's speed-up: the first variant's time over its own, each with its fastest algorithm.
struct VariantGain {
  std::string variant;
  std::size_t setting_count = 0;
  double mean = 1;  ///< Geometric, over the settings.
  double minimum = 1;
  double maximum = 1;
};

/// What a study's rows say when they are set side by side.
class Comparison {
 public:
  /// `rows` must outlive it.
  explicit Comparison(std::span<const Row> rows);

  const FacetTable& facets() const { return facets_; }

  /// Its time over that of the fastest algorithm at its setting, if it has a rival there.
  std::optional<double> against_best(std::size_t row) const { return against_best_[row]; }
  /// Its time over that of the first variant: with the same algorithm, or else with its fastest.
  std::optional<double> against_first(std::size_t row) const { return against_first_[row]; }
  const std::string& first_variant() const { return rows_.front().variant; }

  /// A sentence for each setting, on which algorithm is fastest at which sizes or rank counts.
  /// With it comes one of the rows that it speaks of.
  std::vector<std::pair<std::string, std::size_t>> winners() const;
  /// A sentence for each variant but the first.
  std::vector<std::string> variants() const;
  /// For each variant that shares a setting with the first.
  std::vector<VariantGain> compute_variant_gains() const;

 private:
  void compare_algorithms();
  void compare_variants();
  /// The least and the most of `ratios` among some rows, and where they are.
  std::string range_of(std::span<const std::optional<double>> ratios,
                       std::span<const std::size_t> rows,
                       std::initializer_list<std::string_view> unsaid) const;

  std::span<const Row> rows_;
  FacetTable facets_;
  std::vector<std::optional<double>> against_best_;
  std::vector<std::optional<double>> against_first_;
  /// For the fastest row of a setting, its time over that of the first variant's fastest.
  std::vector<std::optional<double>> best_against_first_;
  std::vector<std::vector<std::size_t>> ties_;  ///< The fastest rows of each setting.
  bool has_rivals_ = false;
};

/// Such as `12 points: 10 passed, 2 not applicable.`
std::string tally(std::span<const Row> rows);

/// Such as `1.25x`, or `n/a` for a ratio to a time of zero.
std::string format_ratio(double ratio);

}  // namespace collsim::reports
