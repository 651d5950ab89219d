#pragma once

#include <cstdint>

#include "collsim/platform/node.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

/// What holds messages back on a busy machine.
struct Noise {
  /// The mean of an exponential delay, drawn for each message.
  Seconds jitter;
  /// Each node stops for `pause` once in every `period`, at a phase of its own.
  Seconds period;
  Seconds pause;
  std::uint64_t seed = 0;

  bool is_silent() const { return jitter == Seconds{} && pause == Seconds{}; }

  /// When a message that is ready to leave a node does so. `serial` tells the messages apart.
  Seconds departure(platform::NodeId node, Seconds ready, std::uint64_t serial) const;
  /// How long `work` takes on a node from `start`, with the pauses that interrupt it.
  Seconds add_delays(platform::NodeId node, Seconds start, Seconds work) const;
};

}  // namespace collsim::platform
