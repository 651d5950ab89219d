#include "collsim/calibration/readers/groups.hpp"

#include <unordered_map>

#include <fmt/core.h>

#include "collsim/calibration/readers/source.hpp"
#include "collsim/scenarios/call_conditions.hpp"

namespace collsim::calibration {

Layout get_common_layout(const Groups& groups, std::string_view title) {
  std::optional<Layout> common;
  for (const std::vector<int>& nodes : groups) {
    const std::optional<int> ranks_per_node = scenarios::get_block_ranks_per_node(nodes);
    if (!ranks_per_node)
      throw UnusableTiming{
          fmt::format("the ranks of {} do not fill their nodes in equal blocks", title)};
    const Layout layout{static_cast<int>(nodes.size()), *ranks_per_node};
    if (common.value_or(layout) != layout)
      throw UnusableTiming{fmt::format("the groups of {} differ in size or placement", title)};
    common = layout;
  }
  return *common;
}

bool share_nodes(const Groups& groups) {
  std::unordered_map<int, std::size_t> owners;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const int node : groups[group]) {
      if (owners.emplace(node, group).first->second != group) return true;
    }
  }
  return false;
}

}  // namespace collsim::calibration
