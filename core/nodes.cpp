#include "collsim/core/nodes.hpp"

#include <algorithm>
#include <numeric>

#include <tsl/robin_map.h>

#include "collsim/core/fault.hpp"

namespace collsim {

NodeLayout::NodeLayout(Group group, const std::vector<int>& node_of_endpoint)
    : node_of_(group.size), position_of_(group.size), ranks_(group.size), endpoints_(group.size) {
  tsl::robin_map<int, int> numbers;
  std::vector<int> sizes;
  for (Rank rank = 0; rank < group.size; ++rank) {
    const int node =
        node_of_endpoint.empty()
            ? rank
            : numbers.try_emplace(node_of_endpoint[group[rank]], node_count()).first->second;
    if (node == node_count()) {
      leaders_.push_back(group[rank]);
      sizes.push_back(0);
    }
    node_of_[rank] = node;
    position_of_[rank] = sizes[node]++;
  }
  starts_.resize(sizes.size() + 1);
  std::inclusive_scan(sizes.begin(), sizes.end(), starts_.begin() + 1);
  for (Rank rank = 0; rank < group.size; ++rank) {
    const int slot = starts_[node_of_[rank]] + position_of_[rank];
    ranks_[slot] = rank;
    endpoints_[slot] = group[rank];
  }
  consecutive_ = std::ranges::is_sorted(node_of_);
  uniform_ = std::ranges::adjacent_find(sizes, std::not_equal_to{}) == sizes.end();
}

Group NodeLayout::across_nodes(int position) const {
  if (position == 0) return {node_count(), 0, 1, leaders_.data()};
  if (!uniform_) {
    throw Fault{FaultKind::misuse,
                "on nodes of unequal sizes, only the leaders can call across_nodes"};
  }
  return {node_count(), position, size_of(0), endpoints_.data()};
}

const NodeLayout& NodeMap::layout_of(Group group) const {
  return layouts_.try_emplace(group, group, nodes_).first->second;
}

}  // namespace collsim
