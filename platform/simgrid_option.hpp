#pragma once

#include <cstdint>
#include <string_view>

namespace collsim::platform {

/// What an option in the <config> of a SimGrid XML file means to collsim.
enum class SimgridOption : std::uint8_t {
  /// It cannot change the time of a message: tracing, computation, the solver's precision.
  without_effect,
  network_model,
  latency_factor,
  bandwidth_factor,
  send_overhead,
  isend_overhead,
  receive_overhead,
  eager_threshold,
  detached_threshold,
  /// It would change times in a way that no key describes.
  unsupported,
};

SimgridOption classify_simgrid_option(std::string_view name, std::string_view value);

}  // namespace collsim::platform
