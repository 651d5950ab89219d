#pragma once

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// Groups that are each a two-level fat tree, whose spines have cables to every other group.
struct DragonflyPlus {
  static constexpr std::string_view name = "dragonfly_plus";
  static constexpr bool has_switches = true;

  int groups = 0;
  /// Of one group. Each leaf has a cable to each spine.
  int leaves = 0;
  int spines = 0;
  int hosts_per_leaf = 0;
  /// The cables between two groups, which are distributed over the spines.
  int group_links = 1;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"groups", "8"}, self.groups);
    visit(Field{"leaves", "16"}, self.leaves);
    visit(Field{"spines", "16"}, self.spines);
    visit(Field{"hosts_per_leaf", "16"}, self.hosts_per_leaf);
    visit(Field{"group_links", "32"}, self.group_links);
  }
  void validate() const;
  NodeId count_hosts() const { return groups * leaves * hosts_per_leaf; }
  std::unique_ptr<GeneratedWiring> make_wiring(LinkSpeed speed) const;
  bool operator==(const DragonflyPlus&) const = default;
};

}  // namespace collsim::platform
