#pragma once

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/chain/chain.hpp"

namespace collsim {

/// Whether the spec's chain or algorithm can use the switches of CollectiveSpec::switch_tree.
inline bool needs_switch_tree(const CollectiveSpec& spec) {
  if (spec.chain) return spec.chain->traits().uses_switches;
  return spec.selection.algorithm != nullptr && spec.selection.algorithm->uses_rail_switches;
}

}  // namespace collsim
