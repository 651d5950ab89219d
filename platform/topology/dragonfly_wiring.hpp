#pragma once

#include "collsim/platform/topology/divisor.hpp"
#include "collsim/platform/topology/dragonfly.hpp"
#include "collsim/platform/topology/generated.hpp"

namespace collsim::platform {

/// A dragonfly with the routes of SimGrid's own. The routers of a chassis are all connected, and so
/// are those in the same slot of a group's chassis. Router n of the first chassis leads to group n.
class DragonflyWiring final : public GeneratedWiring {
 public:
  DragonflyWiring(const Dragonfly& shape, LinkSpeed speed);

  WiringSize size() const override;
  Route route(NodeId from, NodeId to) override;
  Route route_by_hash(NodeId from, NodeId to, std::uint64_t hash) override;
  Route route_with_detour(NodeId from, NodeId to, std::uint64_t hash) override;
  Link link(LinkId id) const override;
  LinkEnds ends(LinkId id) const override;
  std::string node_name(NodeId node) const override;

 private:
  struct Router {
    std::uint32_t group = 0;
    std::uint32_t chassis = 0;
    std::uint32_t slot = 0;
  };

  Router router_at(std::uint32_t index) const;
  std::uint32_t index_of(Router router) const;
  NodeId node_of(Router router) const;
  /// For a host, the router that it is attached to.
  Router locate_router(NodeId node) const;

  // These append the hops of a shortest path, and update `at`.
  void move_in_group(Router& at, Router target, bool is_slot_first, LinkId*& hop) const;
  void move_to_group(Router& at, std::uint32_t group, bool is_slot_first, LinkId*& hop) const;
  Route build_route(NodeId from, NodeId to, std::uint64_t hash, bool has_detour);

  /// After two links for each host come each router's ports: to slots, to chassis, to a group.
  LinkId link_from(Router router, std::uint32_t port) const;
  std::uint32_t chassis_port(std::uint32_t chassis) const { return slots_.value() + chassis; }
  std::uint32_t group_port() const { return ports_.value() - 1; }

  Dragonfly shape_;
  Divisor hosts_per_router_;
  Divisor slots_;
  Divisor chassis_;
  Divisor ports_;
  std::uint32_t routers_;
  std::uint32_t hosts_;
};

}  // namespace collsim::platform
