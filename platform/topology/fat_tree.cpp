#include "collsim/platform/topology/fat_tree.hpp"

#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "collsim/platform/require.hpp"
#include "collsim/platform/topology/adapter_wiring.hpp"
#include "collsim/platform/topology/fat_tree_wiring.hpp"

namespace collsim::platform {

void FatTree::apply_defaults() {
  if (!up.empty() || down.empty()) return;
  up = {1};
  up.insert(up.end(), down.begin(), down.end() - 1);
}

void FatTree::validate() const {
  constexpr std::size_t max_levels = 8;
  const std::size_t levels = down.size();
  require(levels >= 1 && levels <= max_levels, "/down",
          fmt::format("needs an entry for each of 1 to {} levels, such as [32, 32]", max_levels));
  const auto mismatch = fmt::format("needs an entry for each of the {} levels of \"down\"", levels);
  require(up.size() == levels, "/up", mismatch + "; the first is usually 1");
  require(parallel.empty() || parallel.size() == levels, "/parallel", mismatch);
  const double hosts = require_counts(down, "/down");
  require_counts(up, "/up");
  require_counts(parallel, "/parallel");
  require_size(hosts, 0, "/down");
  require(
      uplink_bandwidths.empty() || uplink_bandwidths.size() == levels - 1, "/uplink_bandwidths",
      fmt::format("needs {} entries, one for each level of \"down\" but the first, whose cables "
                  "have \"bandwidth\"",
                  levels - 1));
  for (std::size_t i = 0; i < uplink_bandwidths.size(); ++i) {
    require_rate(uplink_bandwidths[i], fmt::format("/uplink_bandwidths/{}", i));
  }
  require(!rail_optimized || levels > 1, "/rail_optimized",
          "needs a level of switches above the leaves, to join the rails");

  double nodes = hosts;
  double cables = 0;
  for (std::size_t level = 0; level < levels; ++level) {
    cables += nodes * up[level] * (parallel.empty() ? 1 : parallel[level]);
    nodes = nodes / down[level] * up[level];
  }
  require_size(hosts, cables, "/up");
}

NodeId FatTree::count_hosts() const {
  return std::reduce(down.begin(), down.end(), NodeId{1}, std::multiplies{});
}

std::unique_ptr<GeneratedWiring> FatTree::make_wiring(LinkSpeed speed, int adapter_count) const {
  if (!rail_optimized || adapter_count == 1) return std::make_unique<FatTreeWiring>(*this, speed);
  // A tree over the adapters, with a leaf for each rail of each group, and the same taper.
  const double port_count = 1.0 * count_hosts() * adapter_count;
  require(port_count <= max_hosts, "/rail_optimized",
          fmt::format("makes {:.0f} adapters; the limit is {}", port_count, max_hosts));
  FatTree port_tree = *this;
  port_tree.down[1] *= adapter_count;
  if (up.size() > 2) {
    require_size(0, 1.0 * up[2] * adapter_count, "/up");
    port_tree.up[2] *= adapter_count;
  }
  port_tree.validate();
  std::vector<NodeId> port_hosts(port_tree.count_hosts());
  for (NodeId port = 0; port < std::ssize(port_hosts); ++port) {
    port_hosts[port] = port / down[0] / adapter_count * down[0] + port % down[0];
  }
  return std::make_unique<AdapterWiring>(std::make_unique<FatTreeWiring>(port_tree, speed),
                                         std::move(port_hosts), speed);
}

std::optional<ClusterAttributes> FatTree::export_cluster() const {
  if (!uplink_bandwidths.empty()) return std::nullopt;
  std::vector<int> cables = parallel;
  cables.resize(down.size(), 1);
  return ClusterAttributes{"FAT_TREE", fmt::format("{};{};{};{}", down.size(), fmt::join(down, ","),
                                                   fmt::join(up, ","), fmt::join(cables, ","))};
}

}  // namespace collsim::platform
