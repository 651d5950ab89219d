#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <span>
#include <string_view>

#include "collsim/algorithms/auto/selection_features.hpp"

namespace collsim::algorithms {

inline constexpr Count any = std::numeric_limits<Count>::max();

/// One line of what `auto` does. The first rule that covers a call serves it, and the last of each
/// collective and layout covers all.
struct Rule {
  Collective collective;
  Layout layout;
  Measures at_most;
  /// As `parse_selection` reads them. The second has no preconditions, and is empty if the first
  /// has none.
  std::string_view choice;
  std::string_view otherwise;

  bool covers(const Measures& measures) const {
    return std::ranges::equal(measures, at_most, std::ranges::less_equal{});
  }
};

/// Sorted by collective and layout.
std::span<const Rule> all_rules();
std::span<const Rule> rules_for(Collective collective, Layout layout);

}  // namespace collsim::algorithms
