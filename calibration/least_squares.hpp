#pragma once

#include <functional>
#include <span>
#include <vector>

namespace collsim::calibration {

struct Line {
  double intercept = 0;
  double slope = 0;

  double at(double x) const { return intercept + slope * x; }
};

/// The line with the least squared relative error. Each `y` must be positive.
Line fit_line(std::span<const double> x, std::span<const double> y);

/// The errors of a model with the given parameters, as logarithms of ratios.
using Errors = std::function<std::vector<double>(std::span<const double>)>;

/// What an error adds to the cost of a fit: its square if it is small, and far less if it is not.
double robust_cost(double error);

struct Minimum {
  std::vector<double> parameters;
  /// Of each parameter. It is large for one that the errors ignore, or that others can stand in
  /// for.
  std::vector<double> standard_errors;
};

/// Minimises the robust cost, from `start`. Each parameter times its entry of `prior_weights`
/// counts as a further error, so one that does not matter goes to zero.
Minimum minimise(const Errors& errors, std::span<const double> start,
                 std::span<const double> prior_weights);

}  // namespace collsim::calibration
