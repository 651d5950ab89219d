#pragma once

#include "collsim/calibration/fit.hpp"

// The fit of a platform with GPUs to timings of NCCL's collectives.
namespace collsim::calibration {

/// Whether NCCL's model can predict the row on a platform with GPUs.
bool is_nccl_measurement(const Measurement& row);

/// The preset for the GPU model that the rows name. Empty if they name none that has one.
std::string_view find_gpu_preset(std::span<const Measurement> rows);

/// For a base with GPUs: gives collectives of no known library to NCCL, and merges the hosts of one
/// NVLink domain into one node. Each assumption is noted.
void adapt_rows_to_gpus(Measurements& measurements, const platform::Gpu& gpu);

/// Fits to the rows for which `is_nccl_measurement` holds, of which there must be one. `base` has
/// GPUs.
Fit fit_gpu_platform(const platform::Description& base, std::span<const Measurement> measurements);

}  // namespace collsim::calibration
