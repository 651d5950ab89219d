#include "collsim/platform/topology/dragonfly.hpp"

#include <fmt/format.h>

#include "collsim/platform/require.hpp"
#include "collsim/platform/topology/dragonfly_wiring.hpp"

namespace collsim::platform {

void Dragonfly::validate() const {
  require_count(groups, "/groups");
  require_count(chassis, "/chassis");
  require_count(routers, "/routers");
  require_count(hosts_per_router, "/hosts_per_router");
  require_count(group_links, "/group_links");
  require_count(chassis_links, "/chassis_links");
  require_count(router_links, "/router_links");
  const double router_count = 1.0 * groups * chassis * routers;
  const double ports = 1.0 * hosts_per_router + routers + chassis + 1;
  require_size(router_count * hosts_per_router, router_count * ports, "/groups");
  require(groups <= routers, "/groups",
          fmt::format("router n of a group's first chassis leads to group n, so {} groups need "
                      "\"routers\" of at least {}, not {}",
                      groups, groups, routers));
}

std::unique_ptr<GeneratedWiring> Dragonfly::make_wiring(LinkSpeed speed) const {
  return std::make_unique<DragonflyWiring>(*this, speed);
}

std::optional<ClusterAttributes> Dragonfly::export_cluster() const {
  return ClusterAttributes{
      "DRAGONFLY", fmt::format("{},{};{},{};{},{};{}", groups, group_links, chassis, chassis_links,
                               routers, router_links, hosts_per_router)};
}

}  // namespace collsim::platform
