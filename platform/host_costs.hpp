#pragma once

#include <limits>
#include <optional>

#include "collsim/platform/field.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

/// What a rank pays outside the network. The defaults cost nothing.
struct HostCosts {
  static constexpr BytesPerSecond instant{std::numeric_limits<double>::infinity()};
  /// The memory traffic of a reduction (two reads and a write) over that of a copy of its result.
  static constexpr double reduction_traffic = 1.5;
  /// Work of fewer bytes than this stays in the core's cache.
  static constexpr double min_memory_traffic = 1024;

  /// Paid by the sender before a message leaves.
  Seconds send_overhead;
  /// Paid by the receiver when it has waited for a message.
  Seconds receive_overhead;
  /// A message up to this size leaves at once. Others start when both ends are posted.
  std::optional<Bytes> eager_limit;
  BytesPerSecond reduce_rate = instant;
  BytesPerSecond copy_rate = instant;
  /// Added to every message on the wire.
  Bytes header;
  /// At which a rank first writes to newly allocated memory. Our algorithms keep their scratch
  /// between calls, so only a library's versions pay it.
  BytesPerSecond page_fault_rate = instant;

  bool operator==(const HostCosts&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"send_overhead"}, self.send_overhead);
    visit(Field{"receive_overhead"}, self.receive_overhead);
    visit(Field{"eager_limit"}, self.eager_limit);
    visit(Field{"reduce_rate"}, self.reduce_rate);
    visit(Field{"copy_rate"}, self.copy_rate);
    visit(Field{"page_fault_rate"}, self.page_fault_rate);
    visit(Field{"header_bytes"}, self.header);
  }

  /// What a switch pays: it follows the same protocol, but has no software to run.
  HostCosts protocol_only() const { return {.eager_limit = eager_limit, .header = header}; }

  bool is_eager(Bytes payload) const { return eager_limit && payload <= *eager_limit; }
  Seconds reduce_time(Bytes result) const { return result / reduce_rate; }
  Seconds copy_time(Bytes size) const { return size / copy_rate; }
};

}  // namespace collsim::platform
