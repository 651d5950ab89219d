#pragma once

#include <vector>

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// A grid of hosts whose rows are closed into rings.
struct Torus {
  static constexpr std::string_view name = "torus";
  static constexpr bool has_switches = false;

  std::vector<int> dimensions;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"dimensions", "[8, 8, 8]"}, self.dimensions);
  }
  void validate() const;
  NodeId count_hosts() const;
  int count_host_cables() const { return 2 * static_cast<int>(dimensions.size()); }
  std::unique_ptr<GeneratedWiring> make_wiring(LinkSpeed speed) const;
  std::optional<ClusterAttributes> export_cluster() const;
  bool operator==(const Torus&) const = default;
};

}  // namespace collsim::platform
