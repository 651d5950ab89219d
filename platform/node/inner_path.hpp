#pragma once

#include <optional>
#include <vector>

#include "collsim/platform/field.hpp"
#include "collsim/platform/node/protocol_cost.hpp"

namespace collsim::platform {

/// The path between the ranks of one node: shared memory, or NVLink between GPUs.
struct InnerPath {
  /// What one rank can send, and what it can receive, however many messages are in flight.
  BytesPerSecond bandwidth;
  Seconds latency;
  /// Whether all messages within a node divide `bandwidth`.
  bool shared = false;
  /// Of the node's memory. Messages within the node, copies and reductions divide it.
  std::optional<BytesPerSecond> total_bandwidth;

  /// These replace those of HostCosts for messages within a node.
  std::optional<Seconds> send_overhead;
  std::optional<Seconds> receive_overhead;
  std::optional<Bytes> eager_limit;

  /// Delays each rendezvous message.
  Seconds handshake;
  std::vector<ProtocolCost> protocols;

  /// Whether each message has all of `bandwidth`, as on the loopback link of a SimGrid XML file.
  /// No key sets it.
  bool is_fat_pipe = false;

  bool operator==(const InnerPath&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"bandwidth", R"("20GB/s")"}, self.bandwidth);
    visit(Field{"latency", R"("200ns")"}, self.latency);
    visit(Field{"shared"}, self.shared);
    visit(Field{"total_bandwidth"}, self.total_bandwidth);
    visit(Field{"send_overhead"}, self.send_overhead);
    visit(Field{"receive_overhead"}, self.receive_overhead);
    visit(Field{"eager_limit"}, self.eager_limit);
    visit(Field{"handshake"}, self.handshake);
    visit(Field{"protocols"}, self.protocols);
  }

  /// What a rank with `costs` pays for a message within its node.
  HostCosts override_costs(HostCosts costs) const {
    costs.send_overhead = send_overhead.value_or(costs.send_overhead);
    costs.receive_overhead = receive_overhead.value_or(costs.receive_overhead);
    if (eager_limit) costs.eager_limit = eager_limit;
    return costs;
  }
};

}  // namespace collsim::platform
