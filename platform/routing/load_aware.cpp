#include <algorithm>
#include <cmath>
#include <limits>

#include "collsim/platform/routing/policies.hpp"
#include "collsim/platform/routing/routed_wiring.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::platform {
namespace {

/// Each link has a virtual queue of the bytes that were routed over it, which drains at the link's
/// bandwidth. Like UGAL, a message samples paths and takes the one with the shortest queues.
class LoadAwareWiring final : public RoutedWiring {
 public:
  LoadAwareWiring(std::unique_ptr<Wiring> cables, const std::vector<double>& link_speeds)
      : RoutedWiring{std::move(cables), link_speeds},
        has_host_cables_{size().endpoints > size().hosts} {}

  /// Paths with an even index are minimal, and the others may be longer.
  Route route_flow(const RouteKey& key) override {
    const std::uint64_t hash = hash_connection(key);
    Wiring& cables = get_cables();
    if (key.path % 2 == 0) {
      return avoid_failed_links(cables.route_by_hash(key.from, key.to, hash), key, hash);
    }
    return avoid_slow_links(cables.route_with_detour(key.from, key.to, hash), key, hash);
  }

  bool has_path_choice() const override { return true; }

  void reset_loads() override { drain_times_.clear(); }

  void select_paths(const RouteKey& key, double bytes, double now,
                    std::vector<PathIndex>& paths) override {
    drain_times_.resize(size().links);
    const Route first = route_flow(key);
    if (!is_congested(first, bytes, now)) {
      enqueue(first, bytes, now);
      paths.push_back(0);
      return;
    }
    // On a torus, parts would leave by different cables and exceed the bandwidth of one.
    const int part_count = has_host_cables_ && bytes >= min_split_bytes ? max_parts : 1;
    const double part_bytes = bytes / part_count;
    for (int part = 0; part < part_count; ++part) {
      const RouteKey best = find_best_path(key, part * sample_count, part_bytes, now);
      enqueue(route_flow(best), part_bytes, now);
      paths.push_back(best.path);
    }
  }

 private:
  static constexpr int sample_count = 8;
  static constexpr int max_parts = 4;
  static constexpr double min_split_bytes = 64 * 1024;

  /// How long after `now` the link's queue would drain with `bytes` more.
  double get_delay(LinkId id, double bytes, double now) const {
    const double bandwidth = link(id).bandwidth.value * get_speed(id);
    return std::max(drain_times_[id] - now, 0.0) + (bandwidth > 0 ? bytes / bandwidth : 0);
  }

  /// Whether a link that another path could avoid delays the message more than its hosts do.
  bool is_congested(const Route& route, double bytes, double now) const {
    if (route.links.empty() || bytes == 0) return false;
    const double unavoidable = has_host_cables_
                                   ? std::max(get_delay(route.links.front(), bytes, now),
                                              get_delay(route.links.back(), bytes, now))
                                   : bytes / route.bandwidth.value;
    return std::ranges::any_of(route.links, [&](LinkId id) {
      return get_delay(id, bytes, now) > unavoidable * (1 + 1e-9);
    });
  }

  RouteKey find_best_path(RouteKey key, int first_index, double bytes, double now) {
    RouteKey best = key;
    double min_cost = std::numeric_limits<double>::infinity();
    for (int index = first_index; index < first_index + sample_count; ++index) {
      key.path = static_cast<PathIndex>(index);
      const Route route = route_flow(key);
      // The 4-norm is close to the longest delay, but also charges a detour for its extra links.
      double sum = 0;
      for (const LinkId id : route.links) {
        const double delay = get_delay(id, bytes, now);
        sum += delay * delay * delay * delay;
      }
      const double cost = route.latency.value + std::sqrt(std::sqrt(sum));
      if (cost >= min_cost) continue;
      min_cost = cost;
      best = key;
    }
    return best;
  }

  void enqueue(const Route& route, double bytes, double now) {
    for (const LinkId id : route.links) drain_times_[id] = now + get_delay(id, bytes, now);
  }

  bool has_host_cables_;
  std::vector<double> drain_times_;
};

}  // namespace

std::unique_ptr<Wiring> make_load_aware_wiring(std::unique_ptr<Wiring> cables,
                                               const std::vector<double>& link_speeds) {
  return std::make_unique<LoadAwareWiring>(std::move(cables), link_speeds);
}

}  // namespace collsim::platform
