#pragma once

#include "collsim/calibration/measurement.hpp"

namespace collsim::calibration {

/// For each of the communicators that ran at the same time, the node of each of its ranks.
using Groups = std::vector<std::vector<int>>;

/// Throws UnusableTiming unless each group fills its nodes in blocks, and all do so alike.
Layout get_common_layout(const Groups& groups, std::string_view title);

/// Whether two groups have ranks on the same node.
bool share_nodes(const Groups& groups);

}  // namespace collsim::calibration
