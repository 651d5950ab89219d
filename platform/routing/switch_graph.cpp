#include "collsim/platform/routing/switch_graph.hpp"

#include <algorithm>
#include <limits>

#include "collsim/support/mix.hpp"

namespace collsim::platform {
namespace {

constexpr std::uint32_t unreachable_distance = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t max_cached_distances = std::size_t{1} << 26;

}  // namespace

SwitchGraph::SwitchGraph(const Wiring& wiring, const std::function<bool(LinkId)>& is_usable) {
  const WiringSize size = wiring.size();
  first_forwarder_ = size.endpoints > size.hosts ? size.hosts : 0;
  outgoing_.resize(size.endpoints);
  incoming_.resize(size.endpoints);
  for (LinkId id = 0; id < size.links; ++id) {
    const LinkEnds ends = wiring.ends(id);
    if (ends.from == ends.to || !is_usable(id)) continue;
    outgoing_[ends.from].push_back({ends.to, id});
    incoming_[ends.to].push_back({ends.from, id});
  }
  for (std::vector<Arc>& arcs : outgoing_) {
    std::ranges::sort(arcs, {},
                      [&](Arc arc) { return std::pair{wiring.ends(arc.link).cable, arc.node}; });
  }
}

const SwitchGraph::Distances& SwitchGraph::get_distances(NodeId to) {
  // The hosts of one switch share its table.
  if (!can_forward(to) && incoming_[to].size() == 1) to = incoming_[to].front().node;
  if (const auto cached = distance_cache_.find(to); cached != distance_cache_.end()) {
    return cached->second;
  }
  const std::size_t forwarder_count = outgoing_.size() - first_forwarder_;
  if (distance_cache_.size() * forwarder_count > max_cached_distances) distance_cache_.clear();
  Distances& distances = distance_cache_[to];
  distances.assign(forwarder_count, unreachable_distance);

  std::vector<NodeId> queue;
  const auto reach = [&](NodeId node, std::uint32_t distance) {
    if (!can_forward(node) || distances[node - first_forwarder_] != unreachable_distance) return;
    distances[node - first_forwarder_] = distance;
    queue.push_back(node);
  };
  reach(to, 0);
  if (!can_forward(to)) {
    for (const Arc arc : incoming_[to]) reach(arc.node, 0);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): reach appends to the queue.
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const NodeId node = queue[next];
    for (const Arc arc : incoming_[node]) reach(arc.node, distances[node - first_forwarder_] + 1);
  }
  return distances;
}

bool SwitchGraph::find_path(NodeId from, NodeId to, const ArcChooser& choose_arc,
                            std::vector<LinkId>& links) {
  links.clear();
  if (from == to && can_forward(from)) return true;
  const Distances& distances = get_distances(to);
  const auto get_distance = [&](NodeId node) {
    if (node == to) return std::uint64_t{0};
    const auto distance =
        can_forward(node) ? distances[node - first_forwarder_] : unreachable_distance;
    return std::uint64_t{distance} + 1;
  };
  for (NodeId node = from; links.empty() || node != to;) {
    std::uint64_t min_distance = unreachable_distance;
    candidates_.clear();
    for (const Arc arc : outgoing_[node]) {
      const std::uint64_t distance = get_distance(arc.node);
      if (distance > min_distance) continue;
      if (distance < min_distance) candidates_.clear();
      min_distance = distance;
      candidates_.push_back(arc);
    }
    if (candidates_.empty()) return false;
    const Arc chosen = candidates_[choose_arc(node, candidates_)];
    links.push_back(chosen.link);
    node = chosen.node;
  }
  return true;
}

bool SwitchGraph::find_hashed_path(NodeId from, NodeId to, std::uint64_t hash,
                                   std::vector<LinkId>& links) {
  const auto choose_arc = [hash](NodeId node, std::span<const Arc> arcs) {
    return mix(hash, node) % arcs.size();
  };
  return find_path(from, to, choose_arc, links);
}

Route make_route(const Wiring& wiring, std::span<const LinkId> links) {
  Route route{links, links.size(), {}, BytesPerSecond{std::numeric_limits<double>::infinity()}};
  for (const LinkId id : links)
    route.bandwidth = std::min(route.bandwidth, wiring.link(id).bandwidth);
  // Every cable has the same latency. A product rounds as the computed routes' does.
  if (!links.empty()) {
    route.latency = wiring.link(links.front()).latency * static_cast<double>(links.size());
  }
  return route;
}

}  // namespace collsim::platform
