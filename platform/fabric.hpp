#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collsim/platform/description.hpp"
#include "collsim/platform/node/node_model.hpp"
#include "collsim/platform/wiring.hpp"

namespace collsim::platform {

/// How long a message takes when it meets no other.
struct MessageTime {
  Seconds latency;
  Seconds transfer;
};

/// What protocols, size factors and the message rate make of one message.
struct MessageCost {
  /// Passes before the message reaches its links, in addition to the route's latency.
  Seconds delay;
  double latency_factor = 1;
  /// The bytes for which it occupies its links.
  double wire_bytes = 0;

  Seconds get_latency(const Route& route) const { return route.latency * latency_factor + delay; }
};

/// The network that every model sees: a wiring with the description's nodes, rails, protocol costs
/// and disturbances applied.
class Fabric {
 public:
  /// Throws a KeyError for a slow link or host that the wiring lacks.
  Fabric(const Description& description, std::unique_ptr<Wiring> wiring);
  /// For a valid description whose topology is not an XML file.
  explicit Fabric(const Description& description);

  NodeId host_count() const { return size_.hosts; }
  /// The hosts, and the switches at which a message can start or end.
  NodeId endpoint_count() const { return size_.endpoints; }
  /// Includes the links inside nodes, of which a job uses few.
  LinkId link_count() const { return nodes_.get_link_count(); }
  const NodeModel& nodes() const { return nodes_; }

  /// Throws a NetworkFailure if it crosses a failed link or host, an InputError if there is none.
  Route route(const FlowKey& key) {
    return !key.is_within_node() && is_plain_
               ? wiring_->route(key.source.node, key.destination.node)
               : adjusted_route(key);
  }
  Route route(NodeId from, NodeId to) { return route(make_flow_key(from, to)); }

  /// Whether the routing policy may split a message over paths, or choose one by its load.
  bool has_path_choice() const { return wiring_->has_path_choice(); }
  /// The values of FlowKey::path over which a message that starts at `now` is split evenly. None
  /// for a transfer within a node. Requires `has_path_choice`.
  std::span<const PathIndex> select_paths(const FlowKey& key, double bytes, Seconds now);
  /// What `select_paths` last returned.
  std::span<const PathIndex> get_selected_paths() const { return selected_paths_; }
  /// Forgets the load of the messages for which paths were selected, before a new run.
  void reset_loads() { wiring_->reset_loads(); }

  /// A failed link has no bandwidth.
  Link link(LinkId id) const {
    return is_plain_ && !is_inner(id) ? wiring_->link(id) : adjusted_link(id);
  }
  /// Whether the link is inside a node, and so none of the wiring's.
  bool is_inner(LinkId id) const { return id >= size_.links; }

  /// False if each message takes just its route's latency and its size over the bandwidth.
  bool has_message_costs() const { return has_message_costs_; }
  /// `size` includes the header.
  MessageCost get_message_cost(const FlowKey& key, Bytes size) const {
    if (!has_message_costs_) return {.wire_bytes = static_cast<double>(size.value)};
    return compute_message_cost(key, size);
  }
  MessageTime uncontended(const FlowKey& key, Bytes size);
  /// Between the first ranks of two nodes, with the protocol that `size` selects.
  MessageTime uncontended(NodeId from, NodeId to, Bytes size);
  /// The protocol of a message between the devices of `key`.
  Protocol select_protocol(const FlowKey& key, Bytes payload) const;

  /// The background's streams, with the random ones drawn.
  const std::vector<Stream>& streams() const { return streams_; }

  std::string node_name(NodeId node) const { return wiring_->node_name(node); }
  std::string link_name(LinkId id) const;

  /// Throws the NetworkFailure of a message that needs `culprit`, such as "host host3".
  [[noreturn]] void fail(NodeId from, NodeId to, const std::string& culprit) const;

 private:
  RouteKey make_route_key(const FlowKey& key) const;
  void set_routing(const Description& description);
  Route adjusted_route(const FlowKey& key);
  Route adjust_wiring_route(const Route& route, const FlowKey& key) const;
  Link adjusted_link(LinkId id) const;
  MessageCost compute_message_cost(const FlowKey& key, Bytes size) const;
  MessageCost compute_kernel_message_cost(const FlowKey& key, Bytes size) const;
  void slow_down_links(const std::vector<SlowLink>& slow_links);
  void slow_down_hosts(const std::vector<SlowHost>& slow_hosts);

  std::unique_ptr<Wiring> wiring_;
  WiringSize size_;
  /// What rails, adapters and the background's load make of every cable's bandwidth.
  double scale_;
  NodeModel nodes_;
  bool has_inner_path_;

  HostCosts costs_;
  Seconds handshake_;
  std::vector<ProtocolCost> protocols_;
  std::vector<SizeFactor> size_factors_;
  /// What an adapter sends in the time that its message rate allows for one message.
  double min_wire_bytes_;
  /// Of a GPU kernel's stream to or from a switch that reduces.
  double streaming_efficiency_;
  bool has_message_costs_;
  std::vector<Stream> streams_;

  bool disturbed_;
  /// Whether the wiring's routes hold as they are.
  bool is_plain_ = !disturbed_ && scale_ == 1 && nodes_.get_adapter_count() == 1;
  /// Whether routes need links for the adapters, because the wiring has none.
  bool needs_adapter_links_ = nodes_.get_adapter_count() > 1 && !wiring_->has_adapter_cables();
  std::vector<PathIndex> selected_paths_;
  /// Empty unless `disturbed_`.
  std::vector<double> link_speeds_;
  std::vector<double> host_speeds_;
};

/// The rate of a lone message over `links`, which may cross a shared link more than once.
/// `link_of` gives a LinkId's Link.
template <class LinkOf>
BytesPerSecond lone_rate(std::span<const LinkId> links, LinkOf link_of) {
  BytesPerSecond rate = HostCosts::instant;
  for (const LinkId id : links) {
    const Link link = link_of(id);
    double crossings = 0;
    for (const LinkId other : links) crossings += other == id;
    const BytesPerSecond share{link.bandwidth.value / (link.shared ? crossings : 1)};
    if (share < rate) rate = share;
  }
  return rate;
}

}  // namespace collsim::platform
