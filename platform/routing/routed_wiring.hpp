#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collsim/platform/routing/routing.hpp"
#include "collsim/platform/routing/switch_graph.hpp"
#include "collsim/platform/wiring.hpp"

namespace collsim::platform {

/// `cables` under a routing policy. Its links keep their numbers, and the policy may add more.
/// `link_speeds` has each link's fraction of its bandwidth, or is empty if none is slow. The
/// result avoids slow links, but does not scale their bandwidth.
std::unique_ptr<Wiring> apply_routing(std::unique_ptr<Wiring> cables, const Routing& routing,
                                      const std::vector<double>& link_speeds);

/// The base of the routing policies: the same nodes and links as another wiring, with other routes.
class RoutedWiring : public Wiring {
 public:
  WiringSize size() const override { return cables_->size(); }
  Route route(NodeId from, NodeId to) final { return route_flow({.from = from, .to = to}); }
  Link link(LinkId id) const override { return cables_->link(id); }
  LinkEnds ends(LinkId id) const override { return cables_->ends(id); }
  std::string node_name(NodeId node) const final { return cables_->node_name(node); }

 protected:
  RoutedWiring(std::unique_ptr<Wiring> cables, std::vector<double> link_speeds)
      : cables_{std::move(cables)}, link_speeds_{std::move(link_speeds)} {}

  Wiring& get_cables() const { return *cables_; }
  double get_speed(LinkId id) const { return link_speeds_.empty() ? 1 : link_speeds_[id]; }

  /// `preferred`, or if it crosses a failed link, the shortest path without one that `hash`
  /// selects. If there is no such path it is `preferred` too, for the fabric to name the failed
  /// link.
  Route avoid_failed_links(const Route& preferred, const RouteKey& key, std::uint64_t hash) {
    return link_speeds_.empty() ? preferred : reroute(preferred, key, hash, Avoid::failed);
  }
  /// Likewise for links that are slow or have failed.
  Route avoid_slow_links(const Route& preferred, const RouteKey& key, std::uint64_t hash) {
    return link_speeds_.empty() ? preferred : reroute(preferred, key, hash, Avoid::slow);
  }

 private:
  enum class Avoid : std::uint8_t { failed, slow };

  Route reroute(const Route& preferred, const RouteKey& key, std::uint64_t hash, Avoid avoid);

  std::unique_ptr<Wiring> cables_;
  std::vector<double> link_speeds_;
  std::optional<SwitchGraph> graph_without_failed_links_;
  std::optional<SwitchGraph> graph_without_slow_links_;
  std::vector<LinkId> detour_;
};

}  // namespace collsim::platform
