#pragma once

#include "collsim/scenarios/point.hpp"

namespace collsim::scenarios {

/// If the point's algorithm lays its ranks out on a grid, the ranks span nodes of a torus and the
/// user has given no side, makes the grid that part of the torus which the ranks fill. If
/// `keeps_dimensions`, does so only when that part has the algorithm's `dimensions`.
void adopt_torus_shape(Point& point, bool keeps_dimensions);

}  // namespace collsim::scenarios
