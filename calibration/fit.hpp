#pragma once

#include "collsim/calibration/measurement.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::calibration {

struct Estimate {
  std::string name;
  std::string value;
  /// Where it comes from, such as `fitted, to 3%`. Empty if the data cannot determine it.
  std::string basis;
  /// The measurement that determines it. Completes "Time ...".
  std::string_view measurement;
};

struct Fit {
  platform::Description platform;
  std::vector<Estimate> estimates;
  /// Where the ping-pong's time changes from one line to another.
  std::vector<Bytes> protocol_switches;
  /// The collectives that would have made the fit slow, and so played no part in it.
  std::size_t too_large = 0;
  /// Whether it fitted the costs of NCCL's protocols, and not those of MPI's.
  bool has_gpu_costs = false;
};

/// The `basis` of an Estimate, from the standard error of its logarithm.
std::string describe_standard_error(double error);

/// Whether the cost of a fit is lower than another by more than chance would explain.
bool is_clearly_lower(double cost, double other);

/// There must be at least one measurement, and none that is inapplicable. `base` gives the
/// topology, which is not an XML file and has hosts enough, and the first guesses.
Fit fit_platform(const platform::Description& base, std::span<const Measurement> measurements);

/// The platform as a file, with a comment on what is not determined. It builds on `base`, a
/// preset's name or a path from the file's directory, or is a star if that is empty.
std::string platform_json(const Fit& fit, const std::string& base);

}  // namespace collsim::calibration
