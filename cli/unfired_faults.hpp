#pragma once

#include <span>
#include <string>
#include <vector>

#include "collsim/scenarios/scenario.hpp"

namespace collsim::cli {

/// A sentence for each of the scenario's `faults` that struck in none of the timed rows that have
/// it. A plug-in's component gives reasons of its own, so if `has_plugins` any decline counts.
std::vector<std::string> list_unfired_faults(const scenarios::Scenario& scenario,
                                             std::span<const Row> rows, bool has_plugins);

}  // namespace collsim::cli
