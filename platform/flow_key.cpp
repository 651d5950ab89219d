#include "collsim/platform/flow_key.hpp"

#include <algorithm>

#include <tsl/robin_map.h>

#include "collsim/support/mix.hpp"

namespace collsim::platform {

std::vector<Device> assign_devices(std::span<const NodeId> hosts) {
  std::vector<Device> devices(hosts.size());
  if (std::ranges::adjacent_find(hosts, std::greater_equal{}) == hosts.end()) {
    for (int rank = 0; rank < std::ssize(hosts); ++rank) devices[rank] = {hosts[rank], rank};
    return devices;
  }
  // The identity hash would put strided hosts into one bucket.
  using Hash = decltype([](NodeId host) { return mix(0, static_cast<std::uint64_t>(host)); });
  tsl::robin_map<NodeId, int, Hash> rank_counts;
  for (int rank = 0; rank < std::ssize(hosts); ++rank)
    devices[rank] = {hosts[rank], rank, rank_counts[hosts[rank]]++};
  for (Device& device : devices) device.local_count = rank_counts.at(device.node);
  return devices;
}

}  // namespace collsim::platform
