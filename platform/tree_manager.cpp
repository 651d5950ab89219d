#include "collsim/platform/tree_manager.hpp"

#include <algorithm>

#include "collsim/platform/aggregation_tree.hpp"
#include "collsim/platform/sharp_grant/sharp_grant.hpp"

namespace collsim::platform {
namespace {

SharpGrant make_sharp_grant(const Sharp& sharp, const Description& description) {
  const BytesPerSecond link = description.link.bandwidth;
  SharpGrant grant{.payload = sharp.payload,
                   .window = sharp.window,
                   .operation_time = sharp.operation_time,
                   .switch_time = sharp.switch_time,
                   .fold_rate = sharp.fold_rate.value_or(link)};
  if (sharp.streams) {
    grant.streaming_from = sharp.streaming_from;
    grant.streaming_rate = link * (sharp.streaming_efficiency * description.rails);
  }
  return grant;
}

}  // namespace

std::optional<SwitchTree> TreeManager::admit(std::span<const NodeId> hosts) {
  std::optional<SwitchTree> tree = aggregation_tree(description_, hosts);
  if (!tree || !description_.sharp) return tree;
  SharpGrant grant = make_sharp_grant(*description_.sharp, description_);
  grant.has_group = groups_++ < description_.sharp->groups;
  grant.has_streaming_lock = grant.has_group && take_lock(*tree, hosts);
  tree->capabilities = encode_sharp_grant(grant);
  return tree;
}

bool TreeManager::take_lock(const SwitchTree& switch_tree, std::span<const NodeId> hosts) {
  std::set<std::pair<NodeId, NodeId>> expected;
  if (description_.sharp->streaming_lock == Sharp::Lock::per_switch) {
    for (const NodeId switch_node : switch_tree.switch_nodes)
      expected.emplace(switch_node, switch_node);
  } else {
    for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
      expected.emplace(hosts[rank], switch_tree.switch_nodes[switch_tree.leaf_of[rank]]);
    }
    for (std::size_t i = 0; i + 1 < switch_tree.parents.size(); ++i) {
      expected.emplace(switch_tree.switch_nodes[i],
                       switch_tree.switch_nodes[switch_tree.parents[i]]);
    }
  }
  if (std::ranges::any_of(expected, [&](const auto& each) { return locked_.contains(each); }))
    return false;
  locked_.merge(expected);
  return true;
}

}  // namespace collsim::platform
