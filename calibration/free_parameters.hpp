#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "collsim/calibration/parameters.hpp"

namespace collsim::calibration {

/// The rows whose times a parameter can change.
enum class Scope : std::uint8_t { all_rows, between_nodes, within_node };

bool is_in_scope(const Measurement& row, Scope scope);

/// A parameter that least squares varies, by its logarithm.
struct FreeParameter {
  enum class Role : std::uint8_t {
    general,
    /// A ping-pong in its scope determines it directly.
    path,
    /// It has no effect until it is the bottleneck, so no gradient leads to it.
    limit,
  };

  std::string_view name;
  double& (*access)(Parameters&);
  std::string (*format)(double);
  Scope scope;
  Role role;
  /// How strongly it is held to its first guess, in rows' worth of relative error.
  double prior_weight;
  /// Completes "To determine it, time ...".
  std::string_view measurement;
};

std::span<const FreeParameter> get_free_parameters();

}  // namespace collsim::calibration
