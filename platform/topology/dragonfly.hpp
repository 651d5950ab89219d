#pragma once

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// SimGrid's dragonfly: groups of chassis of routers, each router with its hosts.
struct Dragonfly {
  static constexpr std::string_view name = "dragonfly";
  static constexpr bool has_switches = true;

  int groups = 0;
  int chassis = 0;
  int routers = 0;
  int hosts_per_router = 0;
  /// The cables between two groups, two chassis and two routers. They act as one wider link.
  int group_links = 1;
  int chassis_links = 1;
  int router_links = 1;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"groups", "8"}, self.groups);
    visit(Field{"chassis", "2"}, self.chassis);
    visit(Field{"routers", "8"}, self.routers);
    visit(Field{"hosts_per_router", "4"}, self.hosts_per_router);
    visit(Field{"group_links"}, self.group_links);
    visit(Field{"chassis_links"}, self.chassis_links);
    visit(Field{"router_links"}, self.router_links);
  }
  void validate() const;
  NodeId count_hosts() const { return groups * chassis * routers * hosts_per_router; }
  std::unique_ptr<GeneratedWiring> make_wiring(LinkSpeed speed) const;
  std::optional<ClusterAttributes> export_cluster() const;
  bool operator==(const Dragonfly&) const = default;
};

}  // namespace collsim::platform
