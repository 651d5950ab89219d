#include "collsim/sim/network/link_meter.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace collsim::sim {

using platform::LinkId;

LinkMeter::LinkMeter(Network& network, platform::Fabric& fabric)
    : network_{network}, fabric_{fabric} {}

void LinkMeter::transmit(const platform::FlowKey& key, Bytes size, Token token) {
  network_.transmit(key, size, token);
  static constexpr std::array<platform::PathIndex, 1> default_path{};
  const auto selected = fabric_.get_selected_paths();
  const auto paths =
      selected.empty() ? std::span<const platform::PathIndex>{default_path} : selected;
  const Count part_count = std::ssize(paths);
  const double work =
      fabric_.get_message_cost(key, size).wire_bytes / static_cast<double>(part_count);
  platform::FlowKey part_key = key;
  for (Count part = 0; part < part_count; ++part) {
    part_key.path = paths[part];
    for (const LinkId link : fabric_.route(part_key).shared_links()) {
      Traffic& traffic = traffic_[link];
      traffic.bytes += Bytes{(size.value + part) / part_count};
      traffic.work += work;
      ++traffic.messages;
    }
  }
}

std::vector<LinkUse> LinkMeter::busiest(std::size_t count) const {
  std::vector<std::pair<Seconds, LinkId>> used;
  used.reserve(traffic_.size());
  for (const auto& [link, traffic] : traffic_) {
    used.emplace_back(Seconds{traffic.work / fabric_.link(link).bandwidth.value}, link);
  }
  const auto last = used.begin() + static_cast<std::ptrdiff_t>(std::min(count, used.size()));
  std::partial_sort(used.begin(), last, used.end(), [](const auto& one, const auto& other) {
    return one.first != other.first ? one.first > other.first : one.second < other.second;
  });
  used.erase(last, used.end());

  std::vector<LinkUse> result;
  result.reserve(used.size());
  for (const auto& [busy, link] : used) {
    const Traffic& traffic = traffic_.at(link);
    result.push_back({fabric_.link_name(link), traffic.bytes, traffic.messages, busy});
  }
  return result;
}

}  // namespace collsim::sim
