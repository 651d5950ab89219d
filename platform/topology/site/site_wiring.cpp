#include "collsim/platform/topology/site/site_wiring.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <boost/pending/disjoint_sets.hpp>

#include "collsim/platform/topology/fat_tree_wiring.hpp"

namespace collsim::platform {

SiteWiring::SiteWiring(std::shared_ptr<const SiteGraph> site, int uplink_cables, LinkSpeed speed)
    : GeneratedWiring{speed, 0},
      site_{std::move(site)},
      port_count_{static_cast<NodeId>(site_->port_hosts.size())} {
  for (const auto [first, second, relative_rate] : site_->cables) {
    for (int copy = 0; copy < (first < port_count_ ? 1 : uplink_cables); ++copy) {
      const bool is_parallel =
          !cables_.empty() && cables_.back().lower == first && cables_.back().upper == second;
      has_parallel_cables_ |= is_parallel;
      cables_.push_back(
          {first, second, is_parallel ? cables_.back().parallel_index + 1 : 0, relative_rate});
    }
  }
  const auto include_all = [](LinkId /*id*/) { return true; };
  graph_.emplace(*this, include_all);
  compute_levels();
  for (Cable& cable : cables_) {
    if (node_levels_[cable.lower] > node_levels_[cable.upper]) std::swap(cable.lower, cable.upper);
    is_layered_ &= node_levels_[cable.lower] != node_levels_[cable.upper];
  }
  // Turning a cable has exchanged the numbers of its links.
  graph_.emplace(*this, include_all);
  if (is_layered_) build_pools();
}

void SiteWiring::compute_levels() {
  node_levels_.resize(size().endpoints);
  std::vector<NodeId> queue(port_count_);
  std::ranges::iota(queue, 0);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const NodeId node = queue[next];
    for (const SwitchGraph::Arc arc : graph_->get_arcs_from(node)) {
      if (arc.node < port_count_ || node_levels_[arc.node] != 0) continue;
      node_levels_[arc.node] = node_levels_[node] + 1;
      queue.push_back(arc.node);
    }
  }
}

// A subtree of level n is a connected component of the nodes up to that level.
void SiteWiring::build_pools() {
  std::map<int, std::vector<std::size_t>> cables_by_level;
  for (std::size_t index = port_count_; index < cables_.size(); ++index) {
    cables_by_level[node_levels_[cables_[index].lower]].push_back(index);
  }
  boost::disjoint_sets_with_storage<> subtrees(node_levels_.size());
  for (const auto& [level, indices] : cables_by_level) {
    std::map<std::size_t, std::uint32_t> subtree_pools;
    for (const std::size_t index : indices) {
      const auto [entry, is_new] =
          subtree_pools.emplace(subtrees.find_set<std::size_t>(cables_[index].lower),
                                static_cast<std::uint32_t>(pools_.size()));
      if (is_new) pools_.resize(pools_.size() + 2);
      cables_[index].pool = entry->second;
      pools_[entry->second].links.push_back(static_cast<LinkId>(2 * index));
      pools_[entry->second + 1].links.push_back(static_cast<LinkId>(2 * index + 1));
    }
    for (const std::size_t index : indices) {
      subtrees.union_set<std::size_t>(cables_[index].lower, cables_[index].upper);
    }
    for (const auto [subtree, pool] : subtree_pools) {
      pools_[pool].parent_subtree = pools_[pool + 1].parent_subtree =
          level * node_levels_.size() + subtrees.find_set(subtree);
    }
  }
}

WiringSize SiteWiring::size() const {
  return {.hosts = port_count_,
          .endpoints = port_count_ + static_cast<NodeId>(site_->switch_names.size()),
          .links = static_cast<LinkId>(2 * cables_.size())};
}

std::vector<NodeId> SiteWiring::list_children(NodeId node) const {
  std::vector<NodeId> children;
  for (const SwitchGraph::Arc arc : graph_->get_arcs_from(node)) {
    const bool is_first_cable = cables_[arc.link / 2].parallel_index == 0;
    if (is_first_cable && node_levels_[arc.node] < node_levels_[node]) children.push_back(arc.node);
  }
  return children;
}

Route SiteWiring::route(NodeId from, NodeId to) {
  const bool is_between_hosts = std::max(from, to) < port_count_;
  std::size_t quotient = to;
  DownwardCableChooser downward{static_cast<std::uint32_t>(from)};
  const auto choose_arc = [&](NodeId node, std::span<const SwitchGraph::Arc> arcs) -> std::size_t {
    const auto neighbour_count = static_cast<std::size_t>(std::ranges::count_if(
        arcs, [&](SwitchGraph::Arc arc) { return cables_[arc.link / 2].parallel_index == 0; }));
    if (neighbour_count == 1 && !is_between_hosts) return 0;
    const NodeId next = arcs.front().node;
    if (neighbour_count == 1 && has_parallel_cables_ && node_levels_[next] < node_levels_[node]) {
      const std::vector<NodeId> children = list_children(node);
      const auto child = std::ranges::lower_bound(children, next) - children.begin();
      return downward.choose_cable(static_cast<std::uint32_t>(child),
                                   static_cast<std::uint32_t>(children.size()),
                                   static_cast<std::uint32_t>(arcs.size()));
    }
    const std::size_t index = quotient % arcs.size();
    quotient /= neighbour_count;
    return index;
  };
  graph_->find_path(from, to, choose_arc, path_);
  return make_route(*this, path_);
}

Route SiteWiring::route_by_hash(NodeId from, NodeId to, std::uint64_t hash) {
  graph_->find_hashed_path(from, to, hash, path_);
  return make_route(*this, path_);
}

Link SiteWiring::link(LinkId id) const {
  Link link = GeneratedWiring::link(id);
  link.bandwidth = link.bandwidth * cables_[id / 2].relative_rate;
  return link;
}

LinkEnds SiteWiring::ends(LinkId id) const {
  const Cable& cable = cables_[id / 2];
  return id % 2 == 0 ? LinkEnds{cable.lower, cable.upper, cable.parallel_index}
                     : LinkEnds{cable.upper, cable.lower, cable.parallel_index};
}

std::string SiteWiring::node_name(NodeId node) const {
  return node < port_count_ ? site_->host_names[site_->port_hosts[node]]
                            : site_->switch_names[node - port_count_];
}

std::optional<PoolLayout> SiteWiring::get_pool_layout() const {
  if (!is_layered_) return std::nullopt;
  return PoolLayout{.pool_count = static_cast<std::uint32_t>(pools_.size())};
}

std::optional<std::uint32_t> SiteWiring::find_pool(LinkId id) const {
  const std::optional<std::uint32_t> pool = cables_[id / 2].pool;
  if (!pool || pools_[*pool].links.size() == 1) return std::nullopt;
  return *pool + id % 2;
}

}  // namespace collsim::platform
