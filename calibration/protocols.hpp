#pragma once

#include "collsim/calibration/least_squares.hpp"
#include "collsim/calibration/measurement.hpp"

namespace collsim::calibration {

/// A range of sizes, up to the next one's, in which a message's time is a line.
struct Protocol {
  Bytes from;
  Line time;  ///< Seconds, from bytes. Both its terms are positive.
};

/// Whether it times one pair: `layout` is {2, 1} between two nodes, and {2, 2} inside one.
bool is_ping_pong_on(const Measurement& row, Layout layout);

/// From the ping-pongs on `layout`. None if those have under three sizes.
std::vector<Protocol> find_protocols(std::span<const Measurement> measurements, Layout layout);

}  // namespace collsim::calibration
