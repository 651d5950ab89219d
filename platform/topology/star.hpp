#pragma once

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// Every host on one switch.
struct Star {
  static constexpr std::string_view name = "star";
  static constexpr bool has_switches = true;

  int hosts = 0;

  void visit_fields(this auto& self, auto&& visit) { visit(Field{"hosts"}, self.hosts); }
  void validate() const;
  NodeId count_hosts() const { return hosts; }
  std::unique_ptr<GeneratedWiring> make_wiring(LinkSpeed speed) const;
  std::optional<ClusterAttributes> export_cluster() const;
  bool operator==(const Star&) const = default;
};

}  // namespace collsim::platform
