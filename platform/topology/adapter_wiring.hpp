#pragma once

#include <memory>
#include <vector>

#include "collsim/platform/topology/generated.hpp"

namespace collsim::platform {

/// A network in which each adapter of a host has a cable of its own, as in a rail-optimised tree.
/// It wraps a wiring of ports, whose hosts are those adapters, and keeps its links' numbers.
class AdapterWiring final : public GeneratedWiring {
 public:
  /// `port_hosts` gives the host of each port. A host's ports, in order, are its adapters.
  AdapterWiring(std::unique_ptr<Wiring> ports, std::vector<NodeId> port_hosts, LinkSpeed speed);

  std::unique_ptr<Wiring> release_ports() { return std::move(ports_); }
  void set_ports(std::unique_ptr<Wiring> ports) { ports_ = std::move(ports); }

  WiringSize size() const override;
  Route route(NodeId from, NodeId to) override { return route_flow({.from = from, .to = to}); }
  Route route_flow(const RouteKey& key) override { return ports_->route_flow(map_to_ports(key)); }
  Link link(LinkId id) const override { return ports_->link(id); }
  LinkEnds ends(LinkId id) const override;
  std::string node_name(NodeId node) const override;
  std::string link_name(LinkId id) const override;
  bool has_adapter_cables() const override { return true; }

  bool has_path_choice() const override { return ports_->has_path_choice(); }
  void reset_loads() override { ports_->reset_loads(); }
  void select_paths(const RouteKey& key, double bytes, double now,
                    std::vector<PathIndex>& paths) override {
    ports_->select_paths(map_to_ports(key), bytes, now, paths);
  }

 private:
  NodeId get_port(NodeId node, std::uint32_t adapter) const;
  RouteKey map_to_ports(RouteKey key) const;

  std::unique_ptr<Wiring> ports_;
  std::vector<NodeId> port_hosts_;
  NodeId host_count_;
  /// What to add to a switch's number to get its number in `ports_`.
  NodeId switch_offset_;
  /// The ports in order of their hosts, and the index in that list of each host's first.
  std::vector<NodeId> sorted_ports_;
  std::vector<std::uint32_t> first_ports_;
};

}  // namespace collsim::platform
