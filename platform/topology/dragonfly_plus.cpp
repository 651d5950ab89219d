#include "collsim/platform/topology/dragonfly_plus.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "collsim/platform/require.hpp"
#include "collsim/platform/topology/generated.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::platform {
namespace {

/// Nodes are the hosts, then each group's leaves and spines. Links are two for each host, two for
/// each leaf and spine of a group, and then the global links by source group, target and cable.
class DragonflyPlusWiring final : public GeneratedWiring {
 public:
  DragonflyPlusWiring(const DragonflyPlus& shape, LinkSpeed speed)
      : GeneratedWiring{speed, 12},
        groups_(shape.groups),
        leaves_(shape.leaves),
        spines_(shape.spines),
        hosts_per_leaf_(shape.hosts_per_leaf),
        group_links_(shape.group_links),
        hosts_(shape.count_hosts()),
        first_global_link_{2 * hosts_ + 2 * groups_ * leaves_ * spines_} {}

  WiringSize size() const override {
    return {.hosts = static_cast<NodeId>(hosts_),
            .endpoints = get_node({groups_, 0}),
            .links = first_global_link_ + groups_ * groups_ * group_links_};
  }

  Route route(NodeId from, NodeId to) override { return build_route(from, to, to, false); }
  Route route_by_hash(NodeId from, NodeId to, std::uint64_t hash) override {
    return build_route(from, to, hash, false);
  }
  Route route_with_detour(NodeId from, NodeId to, std::uint64_t hash) override {
    return build_route(from, to, hash, groups_ > 2);
  }

  LinkEnds ends(LinkId id) const override {
    if (id >= first_global_link_) {
      const std::uint32_t cable = (id - first_global_link_) % group_links_;
      const std::uint32_t pair = (id - first_global_link_) / group_links_;
      const std::uint32_t index = get_gateway(pair / groups_, pair % groups_, cable);
      return {get_node({pair / groups_, index}), get_node({pair % groups_, index}),
              static_cast<int>(cable / spines_)};
    }
    auto lower = static_cast<NodeId>(id / 2);
    NodeId upper = get_node(locate_switch(lower));
    if (id >= 2 * hosts_) {
      const std::uint32_t cable = id / 2 - hosts_;
      const std::uint32_t group = cable / spines_ / leaves_;
      lower = get_node({group, cable / spines_ % leaves_});
      upper = get_node({group, leaves_ + cable % spines_});
    }
    return id % 2 == 0 ? LinkEnds{lower, upper} : LinkEnds{upper, lower};
  }

  std::string node_name(NodeId node) const override {
    if (is_host(node)) return GeneratedWiring::node_name(node);
    const auto [group, index] = locate_switch(node);
    return index < leaves_ ? fmt::format("leaf{}.{}", group, index)
                           : fmt::format("spine{}.{}", group, index - leaves_);
  }

 private:
  struct Switch {
    std::uint32_t group;
    /// The leaves come before the spines.
    std::uint32_t index;
  };

  bool is_host(NodeId node) const { return node < static_cast<NodeId>(hosts_); }
  NodeId get_node(Switch at) const {
    return static_cast<NodeId>(hosts_ + at.group * (leaves_ + spines_) + at.index);
  }
  /// For a host, its leaf.
  Switch locate_switch(NodeId node) const {
    const std::uint32_t leaf = node / hosts_per_leaf_;
    if (is_host(node)) return {leaf / leaves_, leaf % leaves_};
    return {(node - hosts_) / (leaves_ + spines_), (node - hosts_) % (leaves_ + spines_)};
  }
  /// The index, in both groups, of the spine that a global cable is attached to.
  std::uint32_t get_gateway(std::uint32_t one, std::uint32_t other, std::uint32_t cable) const {
    return leaves_ + ((one + other) % groups_ * group_links_ + cable) % spines_;
  }

  /// Appends the hops to another switch of the group. `choice` selects the one between them.
  void move_in_group(Switch& at, std::uint32_t index, std::uint64_t choice, LinkId*& hop) const {
    if (at.index == index) return;
    const bool is_leaf = at.index < leaves_;
    if (is_leaf == (index < leaves_)) {
      const std::uint64_t between = is_leaf ? leaves_ + choice % spines_ : choice % leaves_;
      move_in_group(at, static_cast<std::uint32_t>(between), choice, hop);
    }
    const auto [leaf, spine] = std::minmax(at.index, index);
    *hop++ = 2 * (hosts_ + (at.group * leaves_ + leaf) * spines_ + spine - leaves_) +
             (at.index < leaves_ ? 0 : 1);
    at.index = index;
  }

  void move_to_group(Switch& at, std::uint32_t group, std::uint64_t choice, LinkId*& hop) const {
    auto cable = static_cast<std::uint32_t>(choice % group_links_);
    if (at.index >= leaves_) {
      // A spine prefers a cable of its own.
      const std::uint32_t own = (at.index + spines_ - get_gateway(at.group, group, 0)) % spines_;
      if (own < group_links_) {
        cable = own + spines_ * static_cast<std::uint32_t>(
                                    choice % ((group_links_ - own - 1) / spines_ + 1));
      }
    }
    move_in_group(at, get_gateway(at.group, group, cable), choice, hop);
    *hop++ = first_global_link_ + (at.group * groups_ + group) * group_links_ + cable;
    at.group = group;
  }

  Route build_route(NodeId from, NodeId to, std::uint64_t choice, bool has_detour) {
    LinkId* hop = first_hop();
    Switch at = locate_switch(from);
    const Switch target = locate_switch(to);
    if (is_host(from)) *hop++ = 2 * from;
    if (at.group != target.group) {
      if (has_detour) {
        move_to_group(at, pick_third_index(at.group, target.group, groups_, mix(choice, 0)),
                      mix(choice, 1), hop);
      }
      move_to_group(at, target.group, choice, hop);
    }
    move_in_group(at, target.index, choice, hop);
    if (is_host(to)) *hop++ = 2 * to + 1;
    return route_up_to(hop);
  }

  std::uint32_t groups_;
  std::uint32_t leaves_;
  std::uint32_t spines_;
  std::uint32_t hosts_per_leaf_;
  std::uint32_t group_links_;
  std::uint32_t hosts_;
  LinkId first_global_link_;
};

}  // namespace

void DragonflyPlus::validate() const {
  visit_fields([](Field field, int count) { require_count(count, fmt::format("/{}", field.key)); });
  const double leaf_count = 1.0 * groups * leaves;
  require_size(leaf_count * hosts_per_leaf,
               leaf_count * (1.0 * hosts_per_leaf + spines) + 1.0 * groups * groups * group_links,
               "/groups");
}

std::unique_ptr<GeneratedWiring> DragonflyPlus::make_wiring(LinkSpeed speed) const {
  return std::make_unique<DragonflyPlusWiring>(*this, speed);
}

}  // namespace collsim::platform
