#pragma once

#include "collsim/calibration/measurement.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::calibration {

struct Prediction {
  Seconds time;
  Count messages = 0;
};

/// The row's algorithm, or the one that its library chose.
std::string get_algorithm_name(const Measurement& row, const platform::Description& description);

/// Moves to `left_out` the calls that break a precondition of their algorithm.
void leave_out_inapplicable(Measurements& measurements);

/// About how many messages the simulation of a row sends.
double estimate_row_message_count(const Measurement& row, const platform::Description& description);

/// What each measurement would be under the flow model. The platform must have hosts enough.
std::vector<Prediction> predict(const platform::Description& description,
                                std::span<const Measurement> rows);

/// For each row, the logarithm of its predicted over its measured time.
std::vector<double> compute_log_errors(const platform::Description& description,
                                       std::span<const Measurement> rows);

/// What simulates a collective's row: its library's choice or version, if the library is known.
Selection select_row_algorithm(const Measurement& row, const platform::Description& description);

}  // namespace collsim::calibration
