#include "collsim/core/chain/switch_tree.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {

void SwitchTree::validate(int ranks) const {
  const int switches = static_cast<int>(parents.size());
  bool is_tree = switches > 0 && parents.back() == no_parent && std::ssize(leaf_of) == ranks &&
                 switch_nodes.size() % parents.size() == 0;
  for (int i = 0; i + 1 < switches; ++i) is_tree &= parents[i] > i && parents[i] < switches;
  for (const int leaf : leaf_of) is_tree &= leaf >= 0 && leaf < switches;
  if (!is_tree) throw InputError{fmt::format("the switches are not a tree over {} ranks", ranks)};
  std::vector<int> depths(switches);
  for (int i = switches - 2; i >= 0; --i) depths[i] = depths[parents[i]] + 1;
  if (std::ranges::max(depths) >= max_levels) {
    throw InputError{fmt::format("a tree of switches can have {} levels", max_levels)};
  }
}

std::string to_string(const SwitchTree& switch_tree) {
  return fmt::format("{}/{}/{}/{}", fmt::join(switch_tree.leaf_of, ","),
                     fmt::join(switch_tree.parents, ","), fmt::join(switch_tree.switch_nodes, ","),
                     switch_tree.capabilities);
}

SwitchTree parse_switch_tree(std::string_view text) {
  const auto next = [&text] {
    std::string_view field;
    std::tie(field, text) = cut(text, '/');
    return field;
  };
  return {.leaf_of = parse_list(next(), parse_int),
          .parents = parse_list(next(), parse_int),
          .switch_nodes = parse_list(next(), parse_int),
          .capabilities = std::string{text}};
}

}  // namespace collsim
