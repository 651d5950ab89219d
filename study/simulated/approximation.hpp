#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collsim/scenarios/point.hpp"
#include "collsim/sim/analysis/extrapolation.hpp"

namespace collsim::study {

/// Whether the point's model, noise and blocks allow timing it from some of its repeated steps.
bool may_omit_steps(const scenarios::Point& point);

/// Whether the point may be timed from one rank of each class, if its call is symmetric.
bool may_use_symmetry(const scenarios::Point& point);

/// Nothing if the point's call runs in full.
std::optional<sim::ExtrapolationPlan> find_extrapolation_plan(const scenarios::Point& point);

/// A row's `approximation`. `omitted_steps` may be empty.
std::string describe_approximation(std::string_view omitted_steps, bool has_approximate_rates);

}  // namespace collsim::study
