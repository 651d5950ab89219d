#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "collsim/core/endpoint.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::calibration {

/// A value of a platform with GPUs that least squares varies, by the logarithm of a factor.
struct GpuParameter {
  std::string name;
  /// The protocol of the only rows that it affects, or `none` if it affects all protocols.
  GpuProtocol protocol = GpuProtocol::none;
  /// Whether it affects only rows on several nodes.
  bool is_network = false;
  /// How strongly it is held to the base's value, in rows' worth of relative error.
  double prior_weight = 0;
  /// Completes "To determine it, time ...".
  std::string_view measurement;
  std::function<void(platform::Description&, double factor)> scale;
  std::function<std::string(platform::Description)> format;
  /// Whether the shortest calls determine it, since they depend on no bandwidth.
  bool is_short_call_latency = false;
};

std::vector<GpuParameter> list_gpu_parameters(const platform::Gpu& gpu);

}  // namespace collsim::calibration
