#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collsim/platform/routing/switch_graph.hpp"
#include "collsim/platform/topology/generated.hpp"
#include "collsim/platform/topology/site/site_graph.hpp"

namespace collsim::platform {

/// The ports and switches of a site's file. Routes are shortest paths. The static ones choose by
/// destination mod k, so that a regular fat tree gets the routes of the generated one.
class SiteWiring final : public GeneratedWiring {
 public:
  SiteWiring(std::shared_ptr<const SiteGraph> site, int uplink_cables, LinkSpeed speed);

  WiringSize size() const override;
  Route route(NodeId from, NodeId to) override;
  Route route_by_hash(NodeId from, NodeId to, std::uint64_t hash) override;
  Link link(LinkId id) const override;
  LinkEnds ends(LinkId id) const override;
  std::string node_name(NodeId node) const override;

  std::optional<PoolLayout> get_pool_layout() const override;
  std::optional<std::uint32_t> find_pool(LinkId id) const override;
  LinkPool get_pool(std::uint32_t index) const override { return pools_[index]; }

 private:
  /// Its links are numbered twice its index, towards `upper`, and one more, towards `lower`.
  struct Cable {
    NodeId lower;
    NodeId upper;
    int parallel_index;
    double relative_rate;
    /// The pool of its upward link.
    std::optional<std::uint32_t> pool;
  };

  void compute_levels();
  void build_pools();
  /// The distinct nodes below `node`, ascending.
  std::vector<NodeId> list_children(NodeId node) const;

  std::shared_ptr<const SiteGraph> site_;
  NodeId port_count_;
  std::vector<Cable> cables_;
  std::optional<SwitchGraph> graph_;
  /// Each node's distance from the nearest port.
  std::vector<int> node_levels_;
  /// Whether every cable joins two adjacent levels.
  bool is_layered_ = true;
  bool has_parallel_cables_ = false;
  std::vector<LinkPool> pools_;
  std::vector<LinkId> path_;
};

}  // namespace collsim::platform
