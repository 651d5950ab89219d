#include "collsim/calibration/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/NonLinearOptimization>

namespace collsim::calibration {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// An error beyond this counts less and less.
constexpr double outlier_scale = 0.2;
/// The prior weight in the standard errors, which must reflect the data alone.
constexpr double negligible_weight = 0.01;
constexpr double derivative_step = 0.01;
/// No timing repeats more closely, however well a model happens to fit.
constexpr double least_noise = 0.02;
constexpr int max_steps = 30;

Eigen::Map<const VectorXd> view(std::span<const double> numbers) {
  return {numbers.data(), static_cast<Index>(numbers.size())};
}

double to_residual(double error) { return std::copysign(std::sqrt(robust_cost(error)), error); }

/// In the form that Eigen's solver calls.
struct Problem {
  const Errors& errors;
  std::span<const double> prior_weights;
  Index rows;

  Index values() const { return rows; }

  int operator()(const VectorXd& x, VectorXd& residuals) const {
    Index row = 0;
    for (const double error : errors({x.data(), static_cast<std::size_t>(x.size())}))
      residuals[row++] = to_residual(error);
    for (Index column = 0; column < x.size(); ++column)
      residuals[row++] = to_residual(prior_weights[column] * x[column]);
    return 0;
  }

  int df(const VectorXd& x, MatrixXd& jacobian) const {
    VectorXd here(rows);
    VectorXd there(rows);
    (*this)(x, here);
    for (Index column = 0; column < x.size(); ++column) {
      VectorXd moved = x;
      moved[column] += derivative_step;
      (*this)(moved, there);
      jacobian.col(column) = (there - here) / derivative_step;
    }
    return 0;
  }
};

}  // namespace

Line fit_line(std::span<const double> x, std::span<const double> y) {
  MatrixXd design(view(x).size(), 2);
  design.col(0) = view(y).cwiseInverse();
  design.col(1) = view(x).cwiseQuotient(view(y));
  const VectorXd ones = VectorXd::Ones(design.rows());
  const VectorXd line = design.colPivHouseholderQr().solve(ones);
  return {line[0], line[1]};
}

double robust_cost(double error) {
  constexpr double square = outlier_scale * outlier_scale;
  return square * std::log1p(error * error / square);
}

Minimum minimise(const Errors& errors, std::span<const double> start,
                 std::span<const double> prior_weights) {
  VectorXd x = view(start);
  const auto measured = static_cast<Index>(errors(start).size());
  Problem problem{errors, prior_weights, measured + x.size()};
  Eigen::LevenbergMarquardt<Problem> solver{problem};
  solver.parameters.maxfev = max_steps;
  solver.parameters.ftol = 3e-3;
  // The parameters are alike in scale, and a first step should not change one many times over.
  solver.parameters.factor = 1;
  solver.useExternalScaling = true;
  solver.diag = VectorXd::Ones(x.size());
  solver.minimize(x);

  MatrixXd jacobian(problem.rows, x.size());
  problem.df(x, jacobian);
  jacobian.bottomRows(x.size()) = negligible_weight * MatrixXd::Identity(x.size(), x.size());
  const auto freedom = static_cast<double>(std::max<Index>(measured - x.size(), 1));
  const double noise =
      std::max(solver.fvec.head(measured).norm() / std::sqrt(freedom), least_noise);
  const MatrixXd information = jacobian.transpose() * jacobian;
  const MatrixXd identity = MatrixXd::Identity(x.size(), x.size());
  const MatrixXd covariance = information.ldlt().solve(identity);
  const VectorXd spread = noise * covariance.diagonal().cwiseSqrt();
  return {{x.begin(), x.end()}, {spread.begin(), spread.end()}};
}

}  // namespace collsim::calibration
