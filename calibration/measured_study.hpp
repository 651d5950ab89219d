#pragma once

#include "collsim/calibration/measurement.hpp"
#include "collsim/reports/accuracy.hpp"
#include "collsim/scenarios/scenario.hpp"

namespace collsim::calibration {

/// The measured times of those points of a scenario that have any.
class MeasuredStudy {
 public:
  /// Throws an InputError if a file cannot be read, or no point has a measurement.
  MeasuredStudy(const scenarios::Scenario& scenario, std::span<const std::string> paths);

  /// For each row that has both a time and a measurement.
  std::vector<reports::Pairing> beside(std::span<const Row> rows) const;

  /// A line for each thing that was left out of the files, or assumed.
  const std::string& get_remarks() const { return remarks_; }

 private:
  std::string remarks_;
  std::map<std::size_t, Seconds> by_point_;
};

}  // namespace collsim::calibration
