#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "collsim/platform/wiring.hpp"

namespace collsim::platform {

/// A wiring's links as a graph, for shortest paths where no formula gives them: in an irregular
/// fabric, or around failed links. Hosts forward messages only where there are no switches.
class SwitchGraph {
 public:
  struct Arc {
    NodeId node;
    LinkId link;
  };
  /// Gets a node and its arcs that are on a shortest path, ordered by parallel cable and then by
  /// neighbour. Returns the index of one.
  using ArcChooser = std::function<std::size_t(NodeId, std::span<const Arc>)>;

  /// Includes the links for which `is_usable` is true.
  SwitchGraph(const Wiring& wiring, const std::function<bool(LinkId)>& is_usable);

  /// Replaces `links` with a shortest path. Returns false if there is none.
  bool find_path(NodeId from, NodeId to, const ArcChooser& choose_arc, std::vector<LinkId>& links);
  /// As `find_path`, with each choice made by `hash`.
  bool find_hashed_path(NodeId from, NodeId to, std::uint64_t hash, std::vector<LinkId>& links);

  std::span<const Arc> get_arcs_from(NodeId node) const { return outgoing_[node]; }

 private:
  using Distances = std::vector<std::uint32_t>;

  bool can_forward(NodeId node) const { return node >= first_forwarder_; }
  /// From each forwarding node to `to`, or to the nearest switch of a host `to`.
  const Distances& get_distances(NodeId to);

  NodeId first_forwarder_;
  std::vector<std::vector<Arc>> outgoing_;
  std::vector<std::vector<Arc>> incoming_;
  std::unordered_map<NodeId, Distances> distance_cache_;
  std::vector<Arc> candidates_;
};

/// The route over `links`, which must outlive it. All of them are shared.
Route make_route(const Wiring& wiring, std::span<const LinkId> links);

}  // namespace collsim::platform
