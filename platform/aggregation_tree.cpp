#include "collsim/platform/aggregation_tree.hpp"

#include <algorithm>

#include <tsl/robin_map.h>

#include "collsim/platform/topology/generated.hpp"

namespace collsim::platform {
namespace {

std::span<const LinkId> get_rail_route(Wiring& wiring, NodeId from, NodeId to,
                                       std::uint32_t adapter) {
  return wiring.route_flow({from, to, adapter, adapter}).links;
}

/// The switch in the middle of the longest route to the first host.
NodeId find_root_switch(Wiring& wiring, std::span<const NodeId> hosts, std::uint32_t adapter) {
  NodeId root = 0;
  std::size_t max_length = 0;
  for (const NodeId host : hosts) {
    const auto links = get_rail_route(wiring, host, hosts.front(), adapter);
    if (links.size() <= max_length) continue;
    max_length = links.size();
    root = wiring.ends(links[links.size() / 2 - 1]).to;
  }
  return root;
}

struct TreeSwitch {
  NodeId node;
  NodeId parent;
  /// Its distance from the root.
  std::size_t depth;
};

SwitchTree build_rail_tree(Wiring& wiring, std::span<const NodeId> hosts, std::uint32_t adapter) {
  const NodeId root = find_root_switch(wiring, hosts, adapter);

  // The tree is the union of the routes to the root.
  SwitchTree tree;
  std::vector<TreeSwitch> switches{{root, root, 0}};
  tsl::robin_map<NodeId, int> indices{{root, 0}};
  for (const NodeId host : hosts) {
    const auto links = get_rail_route(wiring, host, root, adapter);
    tree.leaf_of.push_back(wiring.ends(links.front()).to);
    for (std::size_t hop = 1; hop < links.size(); ++hop) {
      const LinkEnds ends = wiring.ends(links[hop]);
      if (!indices.emplace(ends.from, 0).second) break;
      switches.push_back({ends.from, ends.to, links.size() - hop});
    }
  }
  std::ranges::stable_sort(switches, std::greater{}, &TreeSwitch::depth);

  for (const TreeSwitch& each : switches) {
    indices[each.node] = static_cast<int>(tree.switch_nodes.size());
    tree.switch_nodes.push_back(each.node);
  }
  for (const TreeSwitch& each : switches) {
    tree.parents.push_back(each.node == root ? SwitchTree::no_parent : indices.at(each.parent));
  }
  for (int& leaf : tree.leaf_of) leaf = indices.at(leaf);
  return tree;
}

}  // namespace

std::optional<SwitchTree> aggregation_tree(const Description& description,
                                           std::span<const NodeId> hosts) {
  if (!has_switches(description.topology)) return std::nullopt;
  const auto wiring = generate_wiring(description);
  SwitchTree tree = build_rail_tree(*wiring, hosts, 0);
  if (!description.gpu || !wiring->has_adapter_cables()) return tree;
  const std::vector<int> first_switch_nodes = tree.switch_nodes;
  for (int adapter = 1; adapter < description.nics; ++adapter) {
    // On an irregular fabric, a rail whose tree has another shape uses the first rail's switches.
    const SwitchTree rail = build_rail_tree(*wiring, hosts, adapter);
    const bool has_same_shape = rail.leaf_of == tree.leaf_of && rail.parents == tree.parents;
    tree.switch_nodes.append_range(has_same_shape ? rail.switch_nodes : first_switch_nodes);
  }
  return tree;
}

}  // namespace collsim::platform
