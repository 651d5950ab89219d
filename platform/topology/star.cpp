#include "collsim/platform/topology/star.hpp"

#include "collsim/platform/require.hpp"
#include "collsim/platform/topology/fat_tree.hpp"
#include "collsim/platform/topology/generated.hpp"

namespace collsim::platform {

void Star::validate() const {
  require_count(hosts, "/hosts");
  require_size(hosts, hosts, "/hosts");
}

std::unique_ptr<GeneratedWiring> Star::make_wiring(LinkSpeed speed) const {
  return FatTree{{hosts}, {1}}.make_wiring(speed);
}

std::optional<ClusterAttributes> Star::export_cluster() const {
  return FatTree{{hosts}, {1}}.export_cluster();
}

}  // namespace collsim::platform
