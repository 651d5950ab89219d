#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "collsim/platform/routing/policies.hpp"
#include "collsim/platform/routing/routed_wiring.hpp"

namespace collsim::platform {
namespace {

/// The bandwidth between a subtree and each switch above it.
using ParentBandwidths = std::map<NodeId, double>;

double sum_bandwidths(const ParentBandwidths& bandwidths) {
  double total = 0;
  for (const auto& [parent, bandwidth] : bandwidths) total += bandwidth;
  return total;
}

/// What one subtree can send to another through the parents that both reach.
double compute_common_bandwidth(const ParentBandwidths& up, const ParentBandwidths& down) {
  double total = 0;
  for (const auto& [parent, bandwidth] : up) {
    if (const auto other = down.find(parent); other != down.end()) {
      total += std::min(bandwidth, other->second);
    }
  }
  return total;
}

bool is_upward_pool(std::uint32_t index) { return index % 2 == 0; }

/// Two subtrees that have lost cables to different parents can exchange less than either pool
/// holds. The smaller pool is lowered to that, so that no time is below the bound of a cut.
/// Returns false if that loses more than a quarter of a pool.
bool limit_to_common_bandwidth(const std::map<std::uint32_t, ParentBandwidths>& siblings,
                               std::vector<double>& capacities) {
  // Equal pools are compared once.
  std::array<std::map<ParentBandwidths, std::vector<std::uint32_t>>, 2> classes;
  for (const auto& [index, bandwidths] : siblings) classes[index % 2][bandwidths].push_back(index);
  for (const auto& [up, up_pools] : classes[0]) {
    for (const auto& [down, down_pools] : classes[1]) {
      const double up_total = sum_bandwidths(up);
      const double down_total = sum_bandwidths(down);
      const double common = compute_common_bandwidth(up, down);
      if (common < 0.75 * std::min(up_total, down_total)) return false;
      for (const std::uint32_t index : up_total <= down_total ? up_pools : down_pools) {
        capacities[index] = std::min(capacities[index], common);
      }
    }
  }
  return true;
}

class PooledWiring final : public RoutedWiring {
 public:
  PooledWiring(std::unique_ptr<Wiring> cables, const std::vector<double>& link_speeds,
               std::vector<double> capacities)
      : RoutedWiring{std::move(cables), link_speeds},
        first_pool_{get_cables().size().links},
        latency_{get_cables().link(0).latency},
        capacities_{std::move(capacities)} {}

  WiringSize size() const override {
    WiringSize size = RoutedWiring::size();
    size.links += static_cast<LinkId>(capacities_.size());
    return size;
  }

  Route route_flow(const RouteKey& key) override {
    Wiring& cables = get_cables();
    Route route = cables.route(key.from, key.to);
    links_.clear();
    BytesPerSecond bandwidth{std::numeric_limits<double>::infinity()};
    for (const LinkId cable : route.links) {
      const auto pool = cables.find_pool(cable);
      // All cables of an empty pool have failed, and the fabric names this one.
      links_.push_back(pool && capacities_[*pool] > 0 ? first_pool_ + *pool : cable);
      bandwidth = std::min(bandwidth, link(links_.back()).bandwidth);
    }
    route.links = links_;
    route.bandwidth = bandwidth;
    return route;
  }

  Link link(LinkId id) const override {
    if (id < first_pool_) return RoutedWiring::link(id);
    return {BytesPerSecond{capacities_[id - first_pool_]}, latency_};
  }

  LinkEnds ends(LinkId id) const override {
    return id < first_pool_ ? RoutedWiring::ends(id) : LinkEnds{};
  }

  /// A pool is "switch1.0>*" or "*>switch1.0", with "switch2.0..switch2.7" for several switches.
  std::string link_name(LinkId id) const override {
    if (id < first_pool_) return RoutedWiring::link_name(id);
    const bool is_upward = is_upward_pool(id - first_pool_);
    std::vector<NodeId> nodes;
    for (const LinkId cable : get_cables().get_pool(id - first_pool_).links) {
      nodes.push_back(is_upward ? ends(cable).from : ends(cable).to);
    }
    const auto [first, last] = std::ranges::minmax(nodes);
    const std::string name = node_name(first) + (first == last ? "" : ".." + node_name(last));
    return is_upward ? name + ">*" : "*>" + name;
  }

 private:
  LinkId first_pool_;
  Seconds latency_;
  std::vector<double> capacities_;
  std::vector<LinkId> links_;
};

}  // namespace

std::optional<std::vector<double>> compute_pool_capacities(const Wiring& cables,
                                                           const std::vector<double>& link_speeds) {
  const std::optional<PoolLayout> layout = cables.get_pool_layout();
  if (!layout) return std::nullopt;
  if (link_speeds.empty() && layout->regular_capacities) return layout->regular_capacities;

  std::vector<double> capacities(layout->pool_count);
  std::map<std::uint64_t, std::map<std::uint32_t, ParentBandwidths>> families;
  for (std::uint32_t index = 0; index < layout->pool_count; ++index) {
    const LinkPool pool = cables.get_pool(index);
    ParentBandwidths& bandwidths = families[pool.parent_subtree][index];
    for (const LinkId id : pool.links) {
      const LinkEnds ends = cables.ends(id);
      bandwidths[is_upward_pool(index) ? ends.to : ends.from] +=
          cables.link(id).bandwidth.value * (link_speeds.empty() ? 1 : link_speeds[id]);
    }
    capacities[index] = sum_bandwidths(bandwidths);
  }
  for (const auto& [parent, siblings] : families) {
    if (!limit_to_common_bandwidth(siblings, capacities)) return std::nullopt;
  }
  return capacities;
}

std::unique_ptr<Wiring> make_pooled_wiring(std::unique_ptr<Wiring> cables,
                                           const std::vector<double>& link_speeds,
                                           std::vector<double> pool_capacities) {
  return std::make_unique<PooledWiring>(std::move(cables), link_speeds, std::move(pool_capacities));
}

}  // namespace collsim::platform
