#include "collsim/platform/simgrid/computed_fabric.hpp"

#include "collsim/platform/simgrid/xml_check.hpp"
#include "collsim/platform/topology/generated.hpp"

namespace collsim::platform {

std::optional<Fabric> computed_fabric(const Description& description) {
  const auto* const file = std::get_if<XmlFile>(&description.topology);
  if (file == nullptr) return Fabric{description};
  std::optional<PlainCluster> cluster = check_xml(*file).plain_cluster;
  if (!cluster) return std::nullopt;

  auto wiring = generate_wiring(cluster->network);
  wiring->name_hosts(std::move(cluster->host_names));
  Description with_inner_path = description;
  with_inner_path.inner = cluster->network.inner;
  return Fabric{with_inner_path, std::move(wiring)};
}

}  // namespace collsim::platform
