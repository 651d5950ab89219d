#include "collsim/verify/campaign/node_patterns.hpp"

#include <algorithm>

namespace collsim::verify {
namespace {

int draw_full_node_size(int rank_count, RandomGenerator& generator) {
  constexpr int min_typical_size = 8;
  std::vector<int> sizes;
  for (int size = rank_count / 2; size > 1; --size) {
    if (rank_count % size == 0 && (size >= min_typical_size || sizes.size() < 2))
      sizes.push_back(size);
  }
  return sizes.empty() ? rank_count / 2 + 1 : generator.one_of(sizes);
}

template <class NodeOf>
std::vector<int> tabulate_nodes(int rank_count, NodeOf node_of) {
  std::vector<int> nodes(rank_count);
  for (int rank = 0; rank < rank_count; ++rank) nodes[rank] = node_of(rank);
  return nodes;
}

}  // namespace

std::vector<int> make_block_nodes(int ranks_per_node, int rank_count) {
  return tabulate_nodes(rank_count, [=](int rank) { return rank / ranks_per_node; });
}

std::vector<int> make_nodes(NodePattern pattern, int rank_count, RandomGenerator& generator) {
  const auto draw_below = [&](int limit) { return static_cast<int>(generator.below(limit)); };
  switch (pattern) {
    case NodePattern::apart:
      return {};
    case NodePattern::pairs:
      return make_block_nodes(2, rank_count);
    case NodePattern::fours:
      return make_block_nodes(4, rank_count);
    case NodePattern::cyclic:
      return tabulate_nodes(rank_count, [](int rank) { return rank % 3; });
    case NodePattern::uneven:
      return tabulate_nodes(rank_count, [](int rank) { return (rank + 2) / 3; });
    case NodePattern::together:
      return make_block_nodes(rank_count, rank_count);
    case NodePattern::full:
      return make_block_nodes(draw_full_node_size(rank_count, generator), rank_count);
    case NodePattern::last_partial:
      return make_block_nodes(1 + draw_below(rank_count), rank_count);
    case NodePattern::ragged:
    case NodePattern::round_robin:
    case NodePattern::shuffled:
      break;
  }
  const int node_count = 2 + draw_below(rank_count / 3 + 1);
  std::vector<int> nodes = tabulate_nodes(rank_count, [&](int rank) {
    return pattern == NodePattern::round_robin ? rank % node_count : draw_below(node_count);
  });
  if (pattern == NodePattern::ragged) std::ranges::sort(nodes);
  return nodes;
}

}  // namespace collsim::verify
