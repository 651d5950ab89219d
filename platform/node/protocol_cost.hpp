#pragma once

#include <algorithm>
#include <span>

#include "collsim/platform/field.hpp"
#include "collsim/platform/host_costs.hpp"

namespace collsim::platform {

/// Delays each message of `from` bytes or more, up to the next entry's, by
/// `latency` + size / `copy_rate`. The delay occupies no link, so other messages overlap it.
struct ProtocolCost {
  Bytes from;
  Seconds latency;
  BytesPerSecond copy_rate = HostCosts::instant;

  bool operator==(const ProtocolCost&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"from", R"("256B")"}, self.from);
    visit(Field{"latency"}, self.latency);
    visit(Field{"copy_rate"}, self.copy_rate);
  }
};

/// `costs` are in ascending order of `from`.
inline Seconds get_protocol_delay(std::span<const ProtocolCost> costs, Bytes size) {
  const auto above = std::ranges::upper_bound(costs, size, {}, &ProtocolCost::from);
  return above == costs.begin() ? Seconds{} : above[-1].latency + size / above[-1].copy_rate;
}

}  // namespace collsim::platform
