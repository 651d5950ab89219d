#pragma once

#include <cstdint>
#include <vector>

#include "collsim/verify/campaign/shuffled_sampler.hpp"

namespace collsim::verify {

/// How a case's ranks are spread over nodes. Those from `full` on have random parameters.
enum class NodePattern : std::uint8_t {
  apart,
  pairs,
  fours,
  cyclic,
  uneven,
  together,
  full,          ///< Equal nodes of consecutive ranks, at least 8 on each where that divides.
  last_partial,  ///< Any number on each, and the rest on the last.
  ragged,        ///< Consecutive ranks, in nodes of any sizes.
  round_robin,
  shuffled,
};

/// As CollectiveSpec::nodes.
std::vector<int> make_nodes(NodePattern pattern, int rank_count, RandomGenerator& generator);
std::vector<int> make_block_nodes(int ranks_per_node, int rank_count);

}  // namespace collsim::verify
