#pragma once

#include <algorithm>
#include <vector>

#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim::algorithms::nccl {

/// A rank's neighbours in a tree or a chain.
struct TreeLinks {
  Rank parent = nobody;
  std::vector<Rank> children;
};

/// The links of `position` in tree 0 or 1 of NCCL's double binary tree over `size` positions.
TreeLinks make_binary_tree_links(int position, int size, int tree_index);

/// Applies `map` to each rank.
template <class Mapping>
TreeLinks map_links(TreeLinks links, Mapping map) {
  if (links.parent != nobody) links.parent = map(links.parent);
  for (Rank& child : links.children) child = map(child);
  return links;
}

/// One of several parallel paths through all ranks. Each enters a node at another rank, and so
/// through another adapter, and carries an equal share of the data.
class Channel {
 public:
  static constexpr int max_count = max_branches / 2;
  static constexpr Parameter count_parameter{
      .name = "channels", .default_value = 8, .minimum = 1, .maximum = max_count};

  Channel(const NodeLayout& nodes, int index, int count)
      : nodes_{&nodes}, index_{index}, count_{count} {}

  Slice get_share(Slice data) const { return Blocks{data, count_}[index_]; }

  int get_index() const { return index_; }

  /// In this channel's ring.
  Rank get_next(Rank rank) const;
  Rank get_rank_behind(Rank rank, int distance) const;

  /// The ring, cut open at `root`.
  TreeLinks make_chain_links(Rank rank, Rank root) const;
  /// A chain within each node, whose root is the channel's head there.
  TreeLinks make_node_chain_links(Rank rank) const;
  /// Those chains, with a binary tree among their heads.
  TreeLinks make_tree_links(Rank rank, int tree_index) const;

 private:
  /// Consecutive positions have different adapters.
  int get_head_position(int node) const { return index_ % nodes_->size_of(node); }
  int get_ring_entry_position(int node) const;

  const NodeLayout* nodes_;
  int index_;
  int count_;
};

/// There is at most one channel for each rank of a node. On one node, all would take the same path.
inline int limit_channel_count(const Comm& comm, int requested_count) {
  return comm.nodes().node_count() == 1 ? 1 : std::min(requested_count, comm.nodes().size_of(0));
}

/// Runs `make_task(channel)` side by side on `count` channels.
template <class MakeTask>
Task run_on_channels(Comm comm, int count, MakeTask make_task) {
  return run_branches(comm, count, [nodes = &comm.nodes(), count, make_task](int index) {
    return make_task(Channel{*nodes, index, count});
  });
}

}  // namespace collsim::algorithms::nccl
