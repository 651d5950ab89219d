#pragma once

#include "collsim/scenarios/point.hpp"

namespace collsim::scenarios {

/// How many consecutive ranks each node has, if all but the last have as many. `nodes` is as in
/// CollectiveSpec.
std::optional<int> get_block_ranks_per_node(const std::vector<int>& nodes);

/// The value of Row::conditions.
std::string list_conditions(const Point& point);

}  // namespace collsim::scenarios
