#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim {

/// The switches above a communicator's ranks, and what their manager has granted it.
struct SwitchTree {
  static constexpr int no_parent = -1;
  static constexpr int max_levels = 24;

  std::vector<int> leaf_of;  ///< For each rank, a switch.
  std::vector<int> parents;  ///< For each switch a later one, and for the last `no_parent`.
  /// For each switch, its node in the platform. Empty with no platform. On a platform with GPUs
  /// the same follows for each further adapter of a host, whose rail may have other switches.
  std::vector<int> switch_nodes;

  /// What the switches can do beyond multicast, as one word. Only the component that uses them
  /// reads it.
  std::string capabilities;

  /// Throws an InputError unless it is a tree over that many ranks.
  void validate(int ranks) const;
};

/// One word, such as `0,0,1/2,2,-1//`, from which parse_switch_tree gets the same again.
std::string to_string(const SwitchTree& switch_tree);
/// Throws InputError.
SwitchTree parse_switch_tree(std::string_view text);

}  // namespace collsim
