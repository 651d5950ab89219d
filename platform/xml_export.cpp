#include "collsim/platform/xml_export.hpp"

#include <fmt/format.h>

#include "collsim/platform/fabric.hpp"
#include "collsim/platform/handover.hpp"

namespace collsim::platform {

std::optional<std::string> to_simgrid_xml(const Description& description) {
  const auto cluster = export_cluster(description.topology);
  if (!cluster || description.routing.policy != Routing::Policy::static_routes) return std::nullopt;
  Fabric fabric{description};
  if (!description.slow_links.empty() || !description.slow_hosts.empty() ||
      !fabric.streams().empty() || fabric.has_message_costs() || description.nics > 1 ||
      (description.inner && description.inner->shared)) {
    return std::nullopt;
  }
  std::string loopback;
  if (const Route loop = fabric.route(0, 0); fabric.is_inner(loop.links.front())) {
    loopback = fmt::format(R"( loopback_bw="{}Bps" loopback_lat="{}s")", loop.bandwidth.value,
                           loop.latency.value);
  }
  return fmt::format(R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="world" routing="Full">
    <cluster id="collsim" prefix="host" suffix="" radical="0-{}" speed="{:.0f}f" core="{}"
             bw="{}Bps" lat="{}s"{}
             topology="{}" topo_parameters="{}"/>
  </zone>
</platform>
)",
                     fabric.host_count() - 1, simgrid_host_speed, simgrid_core_count,
                     fabric.link(0).bandwidth.value, description.link.latency.value, loopback,
                     cluster->topology, cluster->parameters);
}

}  // namespace collsim::platform
