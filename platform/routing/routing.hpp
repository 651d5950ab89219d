#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "collsim/platform/field.hpp"

namespace collsim::platform {

/// How the switches choose among the paths between two hosts.
struct Routing {
  enum class Policy : std::uint8_t { static_routes, ecmp, adaptive };
  /// In the order of the enumerators.
  static constexpr std::array<std::string_view, 3> policy_names{"static", "ecmp", "adaptive"};

  Policy policy = Policy::static_routes;
  /// Seeds the hash function of `ecmp`.
  std::uint64_t seed = 0;
  /// Under `ecmp`, a message is split evenly over this many connections, each hashed separately.
  int queue_pairs = 1;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"policy", "\"ecmp\""}, self.policy);
    visit(Field{"seed"}, self.seed);
    visit(Field{"queue_pairs"}, self.queue_pairs);
  }
  bool operator==(const Routing&) const = default;
};

}  // namespace collsim::platform
