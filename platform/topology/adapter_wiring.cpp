#include "collsim/platform/topology/adapter_wiring.hpp"

#include <algorithm>
#include <numeric>

namespace collsim::platform {

AdapterWiring::AdapterWiring(std::unique_ptr<Wiring> ports, std::vector<NodeId> port_hosts,
                             LinkSpeed speed)
    : GeneratedWiring{speed, 0},
      ports_{std::move(ports)},
      port_hosts_{std::move(port_hosts)},
      host_count_{std::ranges::max(port_hosts_) + 1},
      switch_offset_{static_cast<NodeId>(port_hosts_.size()) - host_count_},
      sorted_ports_(port_hosts_.size()),
      first_ports_(host_count_ + 1) {
  for (const NodeId host : port_hosts_) ++first_ports_[host + 1];
  std::partial_sum(first_ports_.begin(), first_ports_.end(), first_ports_.begin());
  std::vector<std::uint32_t> next_indices = first_ports_;
  for (NodeId port = 0; port < std::ssize(port_hosts_); ++port) {
    sorted_ports_[next_indices[port_hosts_[port]]++] = port;
  }
}

WiringSize AdapterWiring::size() const {
  const WiringSize size = ports_->size();
  return {.hosts = host_count_, .endpoints = size.endpoints - switch_offset_, .links = size.links};
}

NodeId AdapterWiring::get_port(NodeId node, std::uint32_t adapter) const {
  if (node >= host_count_) return node + switch_offset_;
  const std::uint32_t first = first_ports_[node];
  return sorted_ports_[first + adapter % (first_ports_[node + 1] - first)];
}

RouteKey AdapterWiring::map_to_ports(RouteKey key) const {
  key.from = get_port(key.from, key.from_adapter);
  key.to = get_port(key.to, key.to_adapter);
  return key;
}

LinkEnds AdapterWiring::ends(LinkId id) const {
  LinkEnds ends = ports_->ends(id);
  if (ends.from == LinkEnds::unknown) return ends;
  for (NodeId* const node : {&ends.from, &ends.to}) {
    *node = *node < std::ssize(port_hosts_) ? port_hosts_[*node] : *node - switch_offset_;
  }
  return ends;
}

std::string AdapterWiring::node_name(NodeId node) const {
  return node < host_count_ ? GeneratedWiring::node_name(node)
                            : ports_->node_name(node + switch_offset_);
}

std::string AdapterWiring::link_name(LinkId id) const {
  return ends(id).from == LinkEnds::unknown ? ports_->link_name(id)
                                            : GeneratedWiring::link_name(id);
}

}  // namespace collsim::platform
