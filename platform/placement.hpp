#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collsim/platform/node.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

class Fabric;

/// Which host each rank runs on. A job takes as few hosts as `ranks_per_node` allows.
struct Placement {
  enum class Policy {
    /// Fills the first host, then the second, and so on.
    block,
    /// Assigns ranks in turn to the hosts that `block` would use.
    cyclic,
    /// Fills hosts drawn from the whole platform with `seed`.
    random,
    /// Fills the hosts of `hosts` in order. A host that is named twice is filled twice.
    list,
  };

  Policy policy = Policy::block;
  int ranks_per_node = 1;
  std::uint64_t seed = 0;
  std::vector<NodeId> hosts;
  /// If there are any, `hosts` are positions in this list until `number_hosts` looks them up.
  std::vector<std::string> names;

  bool operator==(const Placement&) const = default;
};

/// Replaces the names with the fabric's numbers. Throws a KeyError at "/placement".
Placement number_hosts(Placement placement, const Fabric& fabric);
Placement number_hosts(Placement placement, const std::vector<std::string>& host_names);

/// Each rank's host. Throws a KeyError at "/ranks" (more ranks than slots), "/ranks_per_node" or
/// "/placement".
std::vector<NodeId> place(const Placement& placement, Rank ranks, NodeId host_count);

}  // namespace collsim::platform
