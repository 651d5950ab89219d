#include "collsim/core/chain/aggregation_endpoints.hpp"

#include <algorithm>
#include <set>

#include "collsim/core/declaration.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim {
namespace {

/// The lowest switch that all of a group's leaders are below.
int common_switch(const SwitchTree& switch_tree, Group leaders) {
  int common = switch_tree.leaf_of[leaders[0]];
  for (int node = 1; node < leaders.size; ++node) {
    // A parent comes after its children, so the earlier of two switches is never the answer.
    for (int other = switch_tree.leaf_of[leaders[node]]; other != common;) {
      int& lower = other < common ? other : common;
      lower = switch_tree.parents[lower];
    }
  }
  return common;
}

}  // namespace

AggregatorTree::AggregatorTree(const SwitchTree& switch_tree, Group group, const NodeLayout& nodes,
                               EndpointId& next_id)
    : group_{group}, attachments_(group.size) {
  const Group leaders = nodes.across_nodes(0);
  const int root = common_switch(switch_tree, leaders);
  std::vector<int> switch_of(switch_tree.parents.size(), none);

  const auto attach = [&](int origin, Ports child, Rank leader) {
    if (switch_of[origin] == none) {
      switch_of[origin] = static_cast<int>(switches_.size());
      const EndpointId up = next_id++;
      switches_.push_back(
          {.ports = {up, origin == root ? up : next_id++}, .owner_rank = leader, .origin = origin});
    }
    std::vector<Ports>& children = switches_[switch_of[origin]].children;
    children.push_back(child);
    return Attachment{switch_of[origin], static_cast<int>(children.size()) - 1};
  };

  for (int node = 0; node < leaders.size; ++node) {
    const Rank leader = nodes.rank_at(node, 0);
    Attachment joined =
        attach(switch_tree.leaf_of[leaders[node]], {leaders[node], leaders[node]}, leader);
    for (int i = 0; i < nodes.size_of(node); ++i) attachments_[nodes.rank_at(node, i)] = joined;
    // A switch joins its parent when it gets its first child.
    while (joined.position == 0 && switches_[joined.parent].origin != root) {
      const int added = joined.parent;
      joined = attach(switch_tree.parents[switches_[added].origin], switches_[added].ports, leader);
      switches_[added].attachment = joined;
    }
  }
}

std::optional<int> AggregatorTree::child_towards(int from, Rank rank) const {
  Attachment step = attachments_[rank];
  while (step.parent != from && step.parent != none) step = switches_[step.parent].attachment;
  return step.parent == from ? std::optional{step.position} : std::nullopt;
}

AggregationEndpoints::AggregationEndpoints(const SwitchTree& switch_tree,
                                           const Membership& membership, const NodeMap& nodes)
    : switches_{&switch_tree}, ranks_{membership.ranks()} {
  const auto by_first_rank = [](Group left, Group right) { return left[0] < right[0]; };
  for (const Group group :
       std::set<Group, decltype(by_first_rank)>{membership.local, membership.remote}) {
    add_tree(group, nodes);
  }
}

AggregationEndpoints::AggregationEndpoints(const Declaration& kernel, const SwitchTree* switch_tree,
                                           Group group, const NodeMap& nodes)
    : switches_{switch_tree}, ranks_{group.size} {
  const NodeLayout& layout = nodes.layout_of(group);
  if (kernel.uses_nvswitch) nvswitch_count_ = layout.node_count();
  for (int node = 0; node < nvswitch_count_; ++node)
    aggregators_.insert(aggregators_.end(), 2, {.owner_rank = layout.members_of(node)[0]});
  if (!kernel.uses_rail_switches || switch_tree == nullptr || !layout.is_uniform() ||
      layout.node_count() == 1) {
    return;
  }
  for (int rail = 0; rail < layout.size_of(0); ++rail) add_tree(layout.across_nodes(rail), nodes);
}

void AggregationEndpoints::add_tree(Group group, const NodeMap& nodes) {
  EndpointId next_id = endpoints();
  const AggregatorTree& tree =
      trees_.emplace_back(*switches_, group, nodes.layout_of(group), next_id);
  aggregators_.resize(next_id - ranks_);
  for (const AggregatorTree::Switch& each : tree.switches()) {
    Aggregator aggregator{
        .owner_rank = group[each.owner_rank],
        .switch_node = switches_->switch_nodes.empty() ? 0 : switches_->switch_nodes[each.origin],
        .origin = each.origin};
    for (int above = each.attachment.parent; above != AggregatorTree::none; ++aggregator.depth) {
      above = tree.switches()[above].attachment.parent;
    }
    aggregators_[each.ports.up - ranks_] = aggregators_[each.ports.down - ranks_] = aggregator;
  }
}

std::optional<AggregatorTree::Ports> AggregationEndpoints::find_nvswitch(int node) const {
  if (node >= nvswitch_count_) return std::nullopt;
  return AggregatorTree::Ports{ranks_ + 2 * node, ranks_ + 2 * node + 1};
}

std::optional<int> AggregationEndpoints::find_switch_node(EndpointId id, int adapter) const {
  const Aggregator& aggregator = (*this)[id];
  if (aggregator.origin == AggregatorTree::none) return std::nullopt;
  const std::size_t index = adapter * switches_->parents.size() + aggregator.origin;
  return index < switches_->switch_nodes.size() ? switches_->switch_nodes[index]
                                                : aggregator.switch_node;
}

const AggregatorTree* AggregationEndpoints::tree_of(Group group) const {
  const auto found = std::ranges::find(trees_, group, &AggregatorTree::group);
  return found == trees_.end() ? nullptr : &*found;
}

}  // namespace collsim
