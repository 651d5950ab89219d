#include "collsim/platform/routing/routed_wiring.hpp"

#include <algorithm>

#include "collsim/platform/routing/policies.hpp"
#include "collsim/platform/topology/adapter_wiring.hpp"

namespace collsim::platform {

std::unique_ptr<Wiring> apply_routing(std::unique_ptr<Wiring> cables, const Routing& routing,
                                      const std::vector<double>& link_speeds) {
  if (routing.policy == Routing::Policy::static_routes) return cables;
  if (auto* const adapters = dynamic_cast<AdapterWiring*>(cables.get())) {
    adapters->set_ports(apply_routing(adapters->release_ports(), routing, link_speeds));
    return cables;
  }
  if (routing.policy == Routing::Policy::ecmp) {
    return make_ecmp_wiring(std::move(cables), routing, link_speeds);
  }
  if (auto capacities = compute_pool_capacities(*cables, link_speeds)) {
    return make_pooled_wiring(std::move(cables), link_speeds, *std::move(capacities));
  }
  return make_load_aware_wiring(std::move(cables), link_speeds);
}

Route RoutedWiring::reroute(const Route& preferred, const RouteKey& key, std::uint64_t hash,
                            Avoid avoid) {
  const auto is_usable = [&](LinkId id) {
    return avoid == Avoid::failed ? link_speeds_[id] > 0 : link_speeds_[id] == 1;
  };
  if (std::ranges::all_of(preferred.links, is_usable)) return preferred;
  auto& graph = avoid == Avoid::failed ? graph_without_failed_links_ : graph_without_slow_links_;
  if (!graph) graph.emplace(*cables_, is_usable);
  if (graph->find_hashed_path(key.from, key.to, hash, detour_))
    return make_route(*cables_, detour_);
  return avoid == Avoid::slow ? reroute(preferred, key, hash, Avoid::failed) : preferred;
}

}  // namespace collsim::platform
