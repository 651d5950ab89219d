#include "collsim/platform/fabric.hpp"

#include <algorithm>
#include <unordered_map>

#include <boost/random/mersenne_twister.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <fmt/format.h>

#include "collsim/platform/network_failure.hpp"
#include "collsim/platform/routing/routed_wiring.hpp"
#include "collsim/platform/topology/generated.hpp"
#include "collsim/platform/validate.hpp"

namespace collsim::platform {
namespace {

std::vector<Stream> draw_streams(const Background& background, NodeId hosts) {
  std::vector<Stream> streams = background.streams;
  if (background.random_streams == 0) return streams;
  boost::random::mt19937_64 engine{background.seed};
  for (int i = 0; i < background.random_streams; ++i) {
    const NodeId from = boost::random::uniform_int_distribution{0, hosts - 1}(engine);
    const NodeId distance = boost::random::uniform_int_distribution{1, hosts - 1}(engine);
    streams.push_back({from, (from + distance) % hosts});
  }
  return streams;
}

/// The links that a user's name may stand for: itself, or the two directions of a cable.
std::vector<std::string> spellings(const std::string& name) {
  const std::size_t sign = name.find('=');
  if (sign == std::string::npos) return {name, name + "_UP", name + "_DOWN"};
  const std::size_t cable = std::min(name.find('#', sign), name.size());
  const std::string one = name.substr(0, sign);
  const std::string other = name.substr(sign + 1, cable - sign - 1);
  return {name, one + '>' + other + name.substr(cable), other + '>' + one + name.substr(cable)};
}

double get_cable_scale(const Description& description) {
  return description.rails * (1 - description.background.load);
}

/// A cable of one adapter.
Link get_host_cable(const Description& description, const Wiring& wiring) {
  Link cable{description.link.bandwidth, description.link.latency};
  if (std::holds_alternative<XmlFile>(description.topology))
    cable = wiring.size().links > 0 ? wiring.link(0) : Link{HostCosts::instant};
  cable.bandwidth = cable.bandwidth * get_cable_scale(description);
  return cable;
}

bool describes_message_costs(const Description& description) {
  const auto& inner = description.inner;
  return description.gpu || description.message_rate || description.handshake > Seconds{} ||
         !description.protocols.empty() || !description.size_factors.empty() ||
         (inner &&
          (inner->total_bandwidth || inner->handshake > Seconds{} || !inner->protocols.empty()));
}

}  // namespace

Fabric::Fabric(const Description& description)
    : Fabric{description, generate_wiring(description)} {}

Fabric::Fabric(const Description& description, std::unique_ptr<Wiring> wiring)
    : wiring_{std::move(wiring)},
      size_{wiring_->size()},
      scale_{(wiring_->has_adapter_cables() ? 1 : description.nics) * get_cable_scale(description)},
      nodes_{description, size_, get_host_cable(description, *wiring_)},
      has_inner_path_{description.inner.has_value()},
      costs_{description.costs},
      handshake_{description.handshake},
      protocols_{description.protocols},
      size_factors_{description.size_factors},
      min_wire_bytes_{description.message_rate
                          ? nodes_.get_adapter_bandwidth().value / *description.message_rate
                          : 0},
      streaming_efficiency_{description.sharp ? description.sharp->streaming_efficiency : 1},
      has_message_costs_{describes_message_costs(description)},
      disturbed_{!description.slow_links.empty() || !description.slow_hosts.empty()} {
  validate_hosts(description, size_.hosts);
  streams_ = draw_streams(description.background, size_.hosts);
  if (disturbed_) {
    link_speeds_.resize(size_.links, 1);
    host_speeds_.resize(size_.endpoints, 1);
    if (!description.slow_links.empty()) slow_down_links(description.slow_links);
    if (!description.slow_hosts.empty()) slow_down_hosts(description.slow_hosts);
  }
  if (description.routing.policy != Routing::Policy::static_routes) set_routing(description);
}

void Fabric::set_routing(const Description& description) {
  wiring_ = apply_routing(std::move(wiring_), description.routing, link_speeds_);
  // The policy may have added links, which move the numbers of those inside nodes.
  size_ = wiring_->size();
  nodes_ = NodeModel{description, size_, get_host_cable(description, *wiring_)};
  if (disturbed_) link_speeds_.resize(size_.links, 1);
  is_plain_ = false;
}

RouteKey Fabric::make_route_key(const FlowKey& key) const {
  RouteKey route_key{.from = key.source.node, .to = key.destination.node, .path = key.path};
  route_key.connection = (static_cast<std::uint64_t>(key.source.local_index) << 40) ^
                         (static_cast<std::uint64_t>(key.destination.local_index) << 16) ^
                         key.channel;
  if (nodes_.get_adapter_count() > 1) {
    route_key.from_adapter = nodes_.get_adapter(key.source);
    route_key.to_adapter = nodes_.get_adapter(key.destination);
  }
  return route_key;
}

std::span<const PathIndex> Fabric::select_paths(const FlowKey& key, double bytes, Seconds now) {
  selected_paths_.clear();
  if (key.is_within_node()) return {};
  wiring_->select_paths(make_route_key(key), bytes / scale_, now.value, selected_paths_);
  return selected_paths_;
}

void Fabric::slow_down_links(const std::vector<SlowLink>& slow_links) {
  std::unordered_multimap<std::string, std::size_t> expected;
  for (std::size_t i = 0; i < slow_links.size(); ++i) {
    for (std::string& name : spellings(slow_links[i].name)) expected.emplace(std::move(name), i);
  }
  std::vector<bool> found(slow_links.size());
  for (LinkId id = 0; id < size_.links; ++id) {
    for (auto [entry, end] = expected.equal_range(link_name(id)); entry != end; ++entry) {
      link_speeds_[id] = std::min(link_speeds_[id], slow_links[entry->second].speed);
      found[entry->second] = true;
    }
  }
  const auto missing = std::find(found.begin(), found.end(), false) - found.begin();
  if (missing == std::ssize(found)) return;
  throw KeyError{fmt::format("/slow_links/{}/name", missing),
                 fmt::format(R"(there is no link "{}"; this platform's have names such as "{}")",
                             slow_links[missing].name, link_name(0))};
}

void Fabric::slow_down_hosts(const std::vector<SlowHost>& slow_hosts) {
  const bool knows_ends = size_.links > 0 && wiring_->ends(0).from != LinkEnds::unknown;
  for (std::size_t i = 0; i < slow_hosts.size(); ++i) {
    const auto [host, speed] = slow_hosts[i];
    host_speeds_[host] = std::min(host_speeds_[host], speed);
    if (knows_ends || speed == 0) continue;
    throw KeyError{fmt::format("/slow_hosts/{}/speed", i),
                   "an XML file does not say which links are a host's own; name them in "
                   "\"slow_links\""};
  }
  const auto speed_of = [&](NodeId node) { return node < size_.hosts ? host_speeds_[node] : 1; };
  for (LinkId id = 0; knows_ends && id < size_.links; ++id) {
    const LinkEnds ends = wiring_->ends(id);
    link_speeds_[id] = std::min({link_speeds_[id], speed_of(ends.from), speed_of(ends.to)});
  }
}

Link Fabric::adjusted_link(LinkId id) const {
  if (!is_inner(id)) {
    const auto [bandwidth, latency, shared] = wiring_->link(id);
    return {bandwidth * (disturbed_ ? scale_ * link_speeds_[id] : scale_), latency, shared};
  }
  Link link = nodes_.get_link(id);
  if (disturbed_ && nodes_.is_adapter_link(id))
    link.bandwidth = link.bandwidth * host_speeds_[nodes_.get_link_node(id).value_or(0)];
  return link;
}

Route Fabric::adjusted_route(const FlowKey& key) {
  const NodeId from = key.source.node;
  const NodeId to = key.destination.node;
  for (const NodeId node : {from, to}) {
    if (disturbed_ && host_speeds_[node] == 0) fail(from, to, "host " + node_name(node));
  }
  if (from == to && has_inner_path_) return nodes_.route_within_node(key);
  const Route route = wiring_->route_flow(make_route_key(key));
  // A torus has no switch to turn round at.
  if (route.links.empty() && route.latency == Seconds{} && from == to)
    return nodes_.route_within_node(key);
  if (!needs_adapter_links_) return adjust_wiring_route(route, key);

  Route extended = nodes_.add_adapters(key, adjust_wiring_route(route, key));
  if (disturbed_)
    extended.bandwidth = lone_rate(extended.links, [&](LinkId id) { return link(id); });
  return extended;
}

Route Fabric::adjust_wiring_route(const Route& route, const FlowKey& key) const {
  Route adjusted = route;
  const auto is_slow = [&](LinkId id) { return link_speeds_[id] < 1; };
  if (!disturbed_ || std::ranges::none_of(route.links, is_slow)) {
    adjusted.bandwidth = route.bandwidth * scale_;
    return adjusted;
  }
  for (const LinkId id : route.links) {
    if (link_speeds_[id] == 0) fail(key.source.node, key.destination.node, "link " + link_name(id));
  }
  adjusted.bandwidth = lone_rate(route.links, [&](LinkId id) { return link(id); });
  return adjusted;
}

MessageCost Fabric::compute_message_cost(const FlowKey& key, Bytes size) const {
  const auto bytes = static_cast<double>(size.value);
  if (key.protocol == Protocol::memory) return {.latency_factor = 0, .wire_bytes = bytes};
  if (key.gpu_protocol != GpuProtocol{}) return compute_kernel_message_cost(key, size);
  // A switch runs none of MPI's protocols.
  if (std::max(key.source.node, key.destination.node) >= host_count()) return {.wire_bytes = bytes};
  const auto get_delay = [&](Seconds handshake, std::span<const ProtocolCost> protocols) {
    return get_protocol_delay(protocols, size) +
           (key.protocol == Protocol::rendezvous ? handshake : Seconds{});
  };
  if (key.is_within_node()) {
    const InnerPath& inner = nodes_.get_inner_path();
    return {.delay = get_delay(inner.handshake, inner.protocols), .wire_bytes = bytes};
  }
  const auto above = std::ranges::upper_bound(size_factors_, size, {}, &SizeFactor::from);
  const SizeFactor factor = above == size_factors_.begin() ? SizeFactor{} : above[-1];
  return {get_delay(handshake_, protocols_), factor.latency,
          std::max(bytes / factor.bandwidth, min_wire_bytes_)};
}

MessageCost Fabric::compute_kernel_message_cost(const FlowKey& key, Bytes size) const {
  const GpuProtocolCosts& costs = nodes_.get_gpu()->get_costs(key.gpu_protocol);
  const auto bytes = static_cast<double>(size.value);
  if (!key.is_within_node()) {
    // Each end that is a GPU causes half of the delay.
    const int gpu_end_count =
        (key.source.node < host_count() ? 1 : 0) + (key.destination.node < host_count() ? 1 : 0);
    const double efficiency = gpu_end_count == 2 ? 1 : streaming_efficiency_;
    return {.delay = costs.network_latency * (gpu_end_count / 2.0),
            .wire_bytes = bytes / (costs.network_efficiency * efficiency)};
  }
  MessageCost cost{.delay = costs.inner_latency, .wire_bytes = bytes / costs.inner_efficiency};
  if (key.thread_block_count == 0) return cost;
  // The message takes the time of its thread blocks or that of NVLink, whichever is longer.
  const Seconds link_time{cost.wire_bytes * key.concurrent_message_count /
                          nodes_.get_inner_path().bandwidth.value};
  const Seconds kernel_time = size / (costs.thread_block_rate * key.thread_block_count);
  cost.delay += std::max(kernel_time - link_time, Seconds{});
  return cost;
}

Protocol Fabric::select_protocol(const FlowKey& key, Bytes payload) const {
  const HostCosts costs =
      key.is_within_node() ? nodes_.get_inner_path().override_costs(costs_) : costs_;
  return costs.is_eager(payload) ? Protocol::eager : Protocol::rendezvous;
}

MessageTime Fabric::uncontended(const FlowKey& key, Bytes size) {
  const Route path = route(key);
  const MessageCost cost = get_message_cost(key, size);
  return {cost.get_latency(path), Seconds{cost.wire_bytes / path.bandwidth.value}};
}

MessageTime Fabric::uncontended(NodeId from, NodeId to, Bytes size) {
  FlowKey key = make_flow_key(from, to);
  key.protocol = select_protocol(key, size - costs_.header);
  return uncontended(key, size);
}

void Fabric::fail(NodeId from, NodeId to, const std::string& culprit) const {
  throw NetworkFailure{fmt::format("{} has failed, and a message from {} to {} needs it", culprit,
                                   node_name(from), node_name(to))};
}

std::string Fabric::link_name(LinkId id) const {
  if (!is_inner(id)) return wiring_->link_name(id);
  const std::optional<NodeId> node = nodes_.get_link_node(id);
  return (node ? node_name(*node) : "") + nodes_.get_link_label(id);
}

}  // namespace collsim::platform
