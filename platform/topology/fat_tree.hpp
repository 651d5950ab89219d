#pragma once

#include <vector>

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// Each list has an entry per level, from the hosts upwards, as in SimGrid's fat tree.
struct FatTree {
  static constexpr std::string_view name = "fat_tree";
  static constexpr bool has_switches = true;

  /// The children of a switch.
  std::vector<int> down;
  /// The parents of each of those children.
  std::vector<int> up;
  /// The cables between a child and a parent. Empty means one everywhere.
  std::vector<int> parallel;
  /// The bandwidth of a cable at each level but the first. Empty means that of a host's cable.
  std::vector<BytesPerSecond> uplink_bandwidths;
  /// Whether adapter i of every host goes to leaf i of its group of `down[0]` hosts. Otherwise all
  /// adapters of a host go to the same leaf.
  bool rail_optimized = false;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"down", "[32, 32]"}, self.down);
    visit(Field{"up"}, self.up);
    visit(Field{"parallel"}, self.parallel);
    visit(Field{"uplink_bandwidths"}, self.uplink_bandwidths);
    visit(Field{"rail_optimized"}, self.rail_optimized);
  }
  /// Without `up`, the tree has full bisection bandwidth.
  void apply_defaults();
  void validate() const;
  NodeId count_hosts() const;
  int count_host_cables() const { return up[0] * (parallel.empty() ? 1 : parallel[0]); }
  std::unique_ptr<GeneratedWiring> make_wiring(LinkSpeed speed, int adapter_count = 1) const;
  std::optional<ClusterAttributes> export_cluster() const;
  bool operator==(const FatTree&) const = default;
};

}  // namespace collsim::platform
