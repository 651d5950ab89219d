#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "collsim/platform/field.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

/// Switches that reduce. The defaults are those of the `quantum` generation.
struct Sharp {
  /// What one streaming tree keeps others from using.
  enum class Lock : std::uint8_t { per_switch, per_port };
  /// In the order of the enumerators.
  static constexpr std::array<std::string_view, 2> lock_names{"per_switch", "per_port"};

  Bytes payload{1024};
  int window = 8;
  int groups = 23;  ///< The job's quota of communicators.
  Seconds operation_time{0.8e-6};
  Seconds switch_time{0.1e-6};

  /// How fast a switch folds payloads of a low-latency tree, one after another. By default a
  /// link's.
  std::optional<BytesPerSecond> fold_rate;

  bool streams = true;
  Bytes streaming_from = kibibytes(16);
  double streaming_efficiency = 0.95;  ///< Of a host's link bandwidth.
  Lock streaming_lock = Lock::per_switch;

  bool operator==(const Sharp&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"payload"}, self.payload);
    visit(Field{"window"}, self.window);
    visit(Field{"groups"}, self.groups);
    visit(Field{"operation_time"}, self.operation_time);
    visit(Field{"switch_time"}, self.switch_time);
    visit(Field{"fold_rate"}, self.fold_rate);
    visit(Field{"streams"}, self.streams);
    visit(Field{"streaming_from"}, self.streaming_from);
    visit(Field{"streaming_efficiency"}, self.streaming_efficiency);
    visit(Field{"streaming_lock"}, self.streaming_lock);
  }
};

/// `switch_ib2`, `quantum` or `quantum2`. Throws InputError.
Sharp sharp_generation(std::string_view name);

}  // namespace collsim::platform
