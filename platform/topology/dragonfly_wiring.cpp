#include "collsim/platform/topology/dragonfly_wiring.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "collsim/platform/routing/switch_graph.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::platform {
namespace {

constexpr std::size_t longest_route = 10;

}  // namespace

DragonflyWiring::DragonflyWiring(const Dragonfly& shape, LinkSpeed speed)
    : GeneratedWiring{speed, longest_route},
      shape_{shape},
      hosts_per_router_(shape.hosts_per_router),
      slots_(shape.routers),
      chassis_(shape.chassis),
      ports_(shape.routers + shape.chassis + 1),
      routers_(shape.groups * shape.chassis * shape.routers),
      hosts_{routers_ * shape.hosts_per_router} {}

WiringSize DragonflyWiring::size() const {
  const auto hosts = static_cast<NodeId>(hosts_);
  return {.hosts = hosts,
          .endpoints = hosts + static_cast<NodeId>(routers_),
          .links = 2 * hosts_ + routers_ * ports_.value()};
}

DragonflyWiring::Router DragonflyWiring::router_at(std::uint32_t index) const {
  return {index / slots_ / chassis_, index / slots_ % chassis_, index % slots_};
}

std::uint32_t DragonflyWiring::index_of(Router router) const {
  return (router.group * chassis_.value() + router.chassis) * slots_.value() + router.slot;
}

NodeId DragonflyWiring::node_of(Router router) const {
  return static_cast<NodeId>(hosts_ + index_of(router));
}

LinkId DragonflyWiring::link_from(Router router, std::uint32_t port) const {
  return 2 * hosts_ + index_of(router) * ports_.value() + port;
}

DragonflyWiring::Router DragonflyWiring::locate_router(NodeId node) const {
  return router_at(node < static_cast<NodeId>(hosts_) ? node / hosts_per_router_ : node - hosts_);
}

void DragonflyWiring::move_in_group(Router& at, Router target, bool is_slot_first,
                                    LinkId*& hop) const {
  for (const bool is_slot_hop : {is_slot_first, !is_slot_first}) {
    if (is_slot_hop && at.slot != target.slot) {
      *hop++ = link_from(at, target.slot);
      at.slot = target.slot;
    } else if (!is_slot_hop && at.chassis != target.chassis) {
      *hop++ = link_from(at, chassis_port(target.chassis));
      at.chassis = target.chassis;
    }
  }
}

void DragonflyWiring::move_to_group(Router& at, std::uint32_t group, bool is_slot_first,
                                    LinkId*& hop) const {
  move_in_group(at, {.chassis = 0, .slot = group}, is_slot_first, hop);
  *hop++ = link_from(at, group_port());
  at = {.group = group, .chassis = 0, .slot = at.group};
}

// A detour leads through a third group, or within a group through any router, as Valiant's does.
Route DragonflyWiring::build_route(NodeId from, NodeId to, std::uint64_t hash, bool has_detour) {
  LinkId* hop = first_hop();
  Router at = locate_router(from);
  const Router target = locate_router(to);
  if (from < static_cast<NodeId>(hosts_)) *hop++ = 2 * from;
  const bool is_slot_first = hash % 2 == 0;
  if (at.group != target.group) {
    if (has_detour && shape_.groups > 2) {
      const std::uint32_t group =
          pick_third_index(at.group, target.group, shape_.groups, mix(hash, 0));
      move_to_group(at, group, is_slot_first, hop);
    }
    move_to_group(at, target.group, is_slot_first, hop);
  } else if (has_detour && index_of(at) != index_of(target)) {
    move_in_group(at, router_at(static_cast<std::uint32_t>(mix(hash, 0) % routers_)), is_slot_first,
                  hop);
  }
  move_in_group(at, target, hash / 2 % 2 == 0, hop);
  if (to < static_cast<NodeId>(hosts_)) *hop++ = 2 * to + 1;
  const Route route = route_up_to(hop);
  // Between two routers, every link may be wider than a host's.
  return std::min(from, to) < static_cast<NodeId>(hosts_) || route.links.empty()
             ? route
             : make_route(*this, route.links);
}

Route DragonflyWiring::route_by_hash(NodeId from, NodeId to, std::uint64_t hash) {
  return build_route(from, to, hash, false);
}

Route DragonflyWiring::route_with_detour(NodeId from, NodeId to, std::uint64_t hash) {
  return build_route(from, to, hash, true);
}

Route DragonflyWiring::route(NodeId from, NodeId to) {
  if (std::max(from, to) >= static_cast<NodeId>(hosts_)) return build_route(from, to, 0, false);
  LinkId* hop = first_hop();
  Router at = router_at(from / hosts_per_router_);
  const Router target = router_at(to / hosts_per_router_);
  *hop++ = 2 * from;
  if (at.group != target.group) {
    if (at.slot != target.group) *hop++ = link_from(at, target.group);
    at.slot = target.group;
    if (at.chassis != 0) *hop++ = link_from(at, chassis_port(0));
    at.chassis = 0;
    *hop++ = link_from(at, group_port());
    at = {.group = target.group, .chassis = 0, .slot = at.group};
  }
  if (at.slot != target.slot) {
    *hop++ = link_from(at, target.slot);
    // SimGrid goes on from the first chassis, whichever one this hop was in. So must we, to agree.
    at = {.group = at.group, .chassis = 0, .slot = target.slot};
  }
  if (at.chassis != target.chassis) *hop++ = link_from(at, chassis_port(target.chassis));
  *hop++ = 2 * to + 1;
  return route_up_to(hop);
}

Link DragonflyWiring::link(LinkId id) const {
  Link link = GeneratedWiring::link(id);
  if (id < 2 * hosts_) return link;
  const std::uint32_t port = (id - 2 * hosts_) % ports_;
  const int cables = port == group_port()      ? shape_.group_links
                     : port >= chassis_port(0) ? shape_.chassis_links
                                               : shape_.router_links;
  link.bandwidth = link.bandwidth * cables;
  return link;
}

LinkEnds DragonflyWiring::ends(LinkId id) const {
  if (id < 2 * hosts_) {
    const auto host = static_cast<NodeId>(id / 2);
    const NodeId router = node_of(router_at(host / hosts_per_router_));
    return id % 2 == 0 ? LinkEnds{host, router} : LinkEnds{router, host};
  }
  const Router from = router_at((id - 2 * hosts_) / ports_);
  const std::uint32_t port = (id - 2 * hosts_) % ports_;
  Router to = from;
  if (port < chassis_port(0)) {
    to.slot = port;
  } else if (port < group_port()) {
    to.chassis = port - chassis_port(0);
  } else if (from.chassis == 0 && from.slot < static_cast<std::uint32_t>(shape_.groups)) {
    to = {.group = from.slot, .chassis = 0, .slot = from.group};
  }
  return {node_of(from), node_of(to)};
}

std::string DragonflyWiring::node_name(NodeId node) const {
  if (node < size().hosts) return GeneratedWiring::node_name(node);
  const auto [group, chassis, slot] = router_at(node - hosts_);
  return fmt::format("router{}.{}.{}", group, chassis, slot);
}

}  // namespace collsim::platform
