#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "collsim/calibration/free_parameters.hpp"

namespace collsim::calibration {

/// The errors of a platform on the rows of a fit, as logarithms of predicted over measured time.
/// Rows are simulated again only if a parameter in their scope has changed.
class Objective {
 public:
  /// Takes the collectives with the fewest messages first, within a budget for each kind of layout.
  Objective(const Parameters& guess, std::span<const Measurement> measurements);

  std::vector<double> compute_errors(const Parameters& parameters, Scope scope = Scope::all_rows);
  /// Of the rows that are within one node, or have one rank on each.
  std::vector<double> compute_flat_errors(const Parameters& parameters);
  double compute_cost(const Parameters& parameters, Scope scope);

  bool has_rows(Scope scope) const;
  /// Whether a collective has ranks that share a node, and several nodes.
  bool has_hierarchical_rows() const { return !groups_.back().rows.empty(); }
  /// Whether some rows time the network alone.
  bool has_network_rows() const { return !groups_.front().rows.empty(); }
  /// The rows beyond the budget.
  std::size_t get_skipped_count() const { return skipped_count_; }

 private:
  /// Rows that depend on the same parameters.
  struct RowGroup {
    std::vector<Measurement> rows;
    std::map<std::vector<double>, std::vector<double>> errors_by_parameters;

    bool is_affected_by(Scope scope) const {
      return !rows.empty() && is_in_scope(rows.front(), scope);
    }
  };

  static const std::vector<double>& get_errors(RowGroup& group, Parameters parameters);

  /// Those between nodes only, within one node only, and both.
  std::array<RowGroup, 3> groups_;
  std::size_t skipped_count_ = 0;
};

}  // namespace collsim::calibration
