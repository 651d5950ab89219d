#include "collsim/algorithms/auto/selection_features.hpp"

#include <algorithm>
#include <bit>

#include "collsim/core/nodes.hpp"

namespace collsim::algorithms {
namespace {

/// Every call pays for this, so large primes are not told apart from their products.
int largest_factor_of(int ranks) {
  int largest = 2;
  int rest = ranks >> std::countr_zero(static_cast<unsigned>(ranks));
  for (const int prime : {3, 5, 7, 11, 13}) {
    for (; rest >= prime && rest % prime == 0; rest /= prime) largest = prime;
  }
  return std::max(largest, rest);
}

Layout layout_of(int ranks, int nodes) {
  if (nodes == 1) return Layout::one_node;
  return nodes == ranks ? Layout::one_per_node : Layout::shared_nodes;
}

}  // namespace

SelectionFeatures::SelectionFeatures(const Facts& facts) {
  const bool is_inter = facts.communicator == CommunicatorKind::inter;
  const int ranks = facts.ranks;
  const int nodes = is_inter ? ranks : facts.nodes().node_count();
  const int per_node = (ranks + nodes - 1) / nodes;
  layout = is_inter ? Layout::inter : layout_of(ranks, nodes);
  measures = {ranks,           nodes, per_node, nodes * per_node - ranks, largest_factor_of(ranks),
              facts.size.value};
}

}  // namespace collsim::algorithms
