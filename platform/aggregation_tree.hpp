#pragma once

#include <optional>
#include <span>

#include "collsim/core/chain/switch_tree.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::platform {

/// The switches that join some hosts, up to the lowest one that they all share, level by level from
/// the leaves. Every edge is one cable. Nothing is granted or known about the switches yet.
///
/// Nothing unless the topology has switches. `hosts` is not empty, and may repeat hosts. Where a
/// switch has several parents, the tree takes the one that leads to the first host.
std::optional<SwitchTree> aggregation_tree(const Description& description,
                                           std::span<const NodeId> hosts);

}  // namespace collsim::platform
