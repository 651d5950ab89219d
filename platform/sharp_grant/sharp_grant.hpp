#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "collsim/support/units.hpp"

namespace collsim::platform {

/// What SHARP's manager gives one communicator. It reaches the component as
/// SwitchTree::capabilities.
struct SharpGrant {
  bool has_group = true;
  bool has_streaming_lock = true;

  Bytes payload{1024};     ///< Of one operation on a low-latency tree.
  int window = 8;          ///< The operations that a group may have outstanding.
  Seconds operation_time;  ///< What a host spends on each of those operations.
  Seconds switch_time;     ///< What a switch spends on an operation, or on a piece of a stream.
  /// On a low-latency tree, a switch reduces its children's payloads in sequence at this rate.
  BytesPerSecond fold_rate{std::numeric_limits<double>::infinity()};
  /// The size from which a call streams, if the switches can.
  std::optional<Bytes> streaming_from;
  BytesPerSecond streaming_rate;
};

/// One word, with the fields in order, such as `yes/yes/256/8/8e-07/1e-07/inf`.
std::string encode_sharp_grant(const SharpGrant& grant);
/// Nothing if the switches cannot reduce. Throws InputError.
std::optional<SharpGrant> decode_sharp_grant(std::string_view text);

}  // namespace collsim::platform
