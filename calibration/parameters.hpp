#pragma once

#include "collsim/calibration/protocols.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::calibration {

/// The base of a fit that is given none.
platform::Description plain_star(int hosts);

/// The path between two ranks, in seconds, bytes and bytes a second.
struct PathParameters {
  double overhead = 0;  ///< At each end.
  double latency = 0;
  double bandwidth = 0;
  /// A message of n bytes is delayed by protocol_time * n / (n + protocol_size).
  double protocol_time = 0;
  double protocol_size = 0;
  Bytes eager_limit;
  /// From a ping-pong. If there are any, they replace `latency` and the two protocol values.
  std::vector<Protocol> protocols;
};

/// What a fit varies.
struct Parameters {
  /// The first guess: the base's values, and those below where it has none.
  explicit Parameters(platform::Description start);

  platform::Description base;
  /// From host 0 to host 1, through one adapter.
  PathParameters network{200e-9, 1e-6, 12.5e9, 3e-6, 8192, kibibytes(8)};
  PathParameters inner{100e-9, 300e-9, 10e9, 1.5e-6, 8192, kibibytes(8)};
  double reduce_rate = 5e9;
  double copy_rate = 10e9;
  double page_fault_rate = 5e9;
  double total_bandwidth = 160e9;
  double message_rate = 200e6;
  int nics = 1;

  /// The base, with these values.
  platform::Description platform() const;
};

}  // namespace collsim::calibration
