#pragma once

#include <vector>

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// A site's own wiring, from Slurm's topology.conf or the output of ibnetdiscover.
struct SiteFabric {
  static constexpr bool has_switches = true;

  std::string path;
  /// The cables that each connection between two switches in the file stands for.
  int uplink_cables = 1;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"file"}, self.path);
    visit(Field{"uplink_cables"}, self.uplink_cables);
  }
  /// Reads the file. Its errors name the file and the line.
  void validate() const;
  NodeId count_hosts() const;
  int count_host_cables() const;
  /// The median number of cables of a host.
  int count_typical_adapters() const;
  /// In the order of the hosts' numbers.
  std::vector<std::string> list_host_names() const;
  std::unique_ptr<GeneratedWiring> make_wiring(LinkSpeed speed) const;
  bool operator==(const SiteFabric&) const = default;
};

/// Whether `text` is in one of the formats of a SiteFabric, possibly with errors.
bool is_site_fabric(std::string_view text);

}  // namespace collsim::platform
