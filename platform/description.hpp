#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "collsim/platform/host_costs.hpp"
#include "collsim/platform/node.hpp"
#include "collsim/platform/node/gpu.hpp"
#include "collsim/platform/node/inner_path.hpp"
#include "collsim/platform/routing/routing.hpp"
#include "collsim/platform/sharp.hpp"
#include "collsim/platform/topology/topology.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

/// Scales the latency and the rate of messages between nodes of `from` bytes or more, up to the
/// next entry.
struct SizeFactor {
  Bytes from;
  double latency = 1;
  double bandwidth = 1;

  bool operator==(const SizeFactor&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"from", R"("8KiB")"}, self.from);
    visit(Field{"latency"}, self.latency);
    visit(Field{"bandwidth"}, self.bandwidth);
  }
};

/// A link that runs at a fraction of its bandwidth. At zero it has failed.
struct SlowLink {
  /// As results name it, such as "host3>switch1.0" (one direction) or "host3=switch1.0" (both).
  std::string name;
  double speed = 0;

  bool operator==(const SlowLink&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"name", R"("host3=switch1.0")"}, self.name);
    visit(Field{"speed", "0.5"}, self.speed);
  }
};

/// A host whose own links run at a fraction of their bandwidth. At zero it has failed.
struct SlowHost {
  NodeId host = 0;
  double speed = 0;

  bool operator==(const SlowHost&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"host", "3"}, self.host);
    visit(Field{"speed", "0.5"}, self.speed);
  }
};

/// An endless transfer between two hosts, which takes its fair share of every link on its route.
struct Stream {
  /// More than any run lives to see sent.
  static constexpr Bytes size{std::int64_t{1} << 62};

  NodeId from = 0;
  NodeId to = 0;

  bool operator==(const Stream&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"from", "0"}, self.from);
    visit(Field{"to", "1"}, self.to);
  }
};

/// The traffic of other jobs.
struct Background {
  /// The fraction of every link's bandwidth that is taken.
  double load = 0;
  std::vector<Stream> streams;
  /// Further streams, between hosts drawn from `seed`.
  int random_streams = 0;
  std::uint64_t seed = 0;

  bool operator==(const Background&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"load"}, self.load);
    visit(Field{"random_streams"}, self.random_streams);
    visit(Field{"seed"}, self.seed);
    visit(Field{"streams"}, self.streams);
  }
};

/// The parameters of the `loggops` model.
struct LogGops {
  Seconds latency{2500e-9};
  Seconds overhead{1500e-9};
  Seconds gap{1000e-9};
  Seconds gap_per_byte{6e-9};
  Seconds overhead_per_byte;
  Bytes eager_limit{65535};

  bool operator==(const LogGops&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"latency"}, self.latency);
    visit(Field{"overhead"}, self.overhead);
    visit(Field{"gap"}, self.gap);
    visit(Field{"gap_per_byte"}, self.gap_per_byte);
    visit(Field{"overhead_per_byte"}, self.overhead_per_byte);
    visit(Field{"eager_limit"}, self.eager_limit);
  }
};

/// All that is known of a cluster.
struct Description {
  Topology topology;
  LinkSpeed link;
  /// Identical copies of the network. Every message is striped evenly over them.
  int rails = 1;
  /// Without one, a message within a node goes out to the first switch and back.
  std::optional<InnerPath> inner;
  /// In rising order of size.
  std::vector<SizeFactor> size_factors;
  HostCosts costs;
  std::vector<SlowLink> slow_links;
  std::vector<SlowHost> slow_hosts;
  Background background;
  /// Only for a topology that `has_switches`.
  std::optional<Sharp> sharp;
  Routing routing;

  /// The adapters of a node. Each has its own copy of the node's cables, and serves the ranks whose
  /// local index it is, modulo `nics`.
  int nics = 1;
  /// The messages per second that an adapter can send, and that it can receive.
  std::optional<double> message_rate;
  /// Delays each rendezvous message between nodes.
  Seconds handshake;
  /// For messages between nodes, in ascending order of size.
  std::vector<ProtocolCost> protocols;
  LogGops loggops;
  /// If set, each rank runs on a GPU, and `inner` is NVLink.
  std::optional<Gpu> gpu;

  bool operator==(const Description&) const = default;

  /// All but `topology`, whose keys depend on its kind.
  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"bandwidth"}, self.link.bandwidth);
    visit(Field{"latency"}, self.link.latency);
    visit(Field{"rails"}, self.rails);
    visit(Field{"nics"}, self.nics);
    visit(Field{"message_rate"}, self.message_rate);
    visit(Field{"inner"}, self.inner);
    visit(Field{"handshake"}, self.handshake);
    visit(Field{"protocols"}, self.protocols);
    visit(Field{"size_factors"}, self.size_factors);
    self.costs.visit_fields(visit);
    visit(Field{"slow_links"}, self.slow_links);
    visit(Field{"slow_hosts"}, self.slow_hosts);
    visit(Field{"background"}, self.background);
    visit(Field{"sharp"}, self.sharp);
    visit(Field{"routing"}, self.routing);
    visit(Field{"loggops"}, self.loggops);
    visit(Field{"gpu"}, self.gpu);
  }
};

/// Nothing for an XML file, which only SimGrid can count. The description must be valid.
inline std::optional<NodeId> host_count(const Description& description) {
  return count_hosts(description.topology);
}

}  // namespace collsim::platform
