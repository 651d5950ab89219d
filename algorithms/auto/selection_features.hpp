#pragma once

#include <array>
#include <cstdint>

#include "collsim/core/facts.hpp"

namespace collsim::algorithms {

enum class Layout : std::uint8_t { one_node, one_per_node, shared_nodes, inter };
inline constexpr std::array all_layouts{Layout::one_node, Layout::one_per_node,
                                        Layout::shared_nodes, Layout::inter};

constexpr CommunicatorKind kind_of(Layout layout) {
  return layout == Layout::inter ? CommunicatorKind::inter : CommunicatorKind::intra;
}

/// What the choice of `auto` can depend on.
enum class Measure : std::uint8_t {
  ranks,
  nodes,
  ranks_per_node,  ///< The mean, rounded up.
  vacancies,       ///< The ranks that the nodes lack to have that many each.
  largest_factor,  ///< Of the ranks. Small if they make a good grid, and 2 for a power of two.
  size,
};

inline constexpr std::size_t measure_count = static_cast<std::size_t>(Measure::size) + 1;
using Measures = std::array<Count, measure_count>;

/// A call, as `auto` sees it. It is the same on all ranks.
struct SelectionFeatures {
  explicit SelectionFeatures(const Facts& facts);

  Layout layout;
  Measures measures;
};

}  // namespace collsim::algorithms
