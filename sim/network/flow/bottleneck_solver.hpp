#pragma once

#include <queue>
#include <vector>

#include <tsl/robin_map.h>

#include "collsim/sim/network/event_queue.hpp"
#include "collsim/sim/network/flow/flow_graph.hpp"
#include "collsim/sim/network/flow/indexed_heap.hpp"

namespace collsim::sim {

/// Weighted max-min rates, repaired after each change. Best when thousands of flows hang together
/// and start or end one at a time.
///
/// Each flow is a member of the link that holds it back, and its rate is its weight times that
/// link's level. The link keeps one clock for all its members, in bytes per unit of weight, so a
/// new level costs nothing per flow. An edge sums the members of one link that cross another.
///
/// Settling a link finds the level at which it is full, given the levels of the rest, and takes
/// over the flows that cross it faster than that. Links are settled from the lowest level up until
/// none changes, which is the max-min allocation.
///
/// A link with room to spare is not told of every change. It is not watched, and counts each edge
/// at a level reserved a little above the true one.
class BottleneckSolver {
 public:
  explicit BottleneckSolver(FlowGraph& graph) : graph_{graph} {}

  /// The flow has just joined the graph.
  void add(FlowId id, double bytes, double now);

  /// Returns its work, in units of about one visit to an edge.
  std::size_t solve(double now);

  double next_finish() const { return finishes_.empty() ? never : finishes_.top().key; }

  /// Appends the flows that end by `limit`. The caller removes them from the graph.
  void take_finished(double limit, std::vector<FlowId>& finished);

  double bytes_left(FlowId id, double now) const {
    return work_left(id, now) * graph_.flow(id).weight;
  }

 private:
  using EdgeId = std::uint32_t;

  /// An edge as one of its links sees it.
  struct Arc {
    double weight = 0;
    Slot other = 0;
    EdgeId edge = 0;
  };

  struct Link {
    double reserved_level = 0;
    double capacity = 0;
    bool has_members = false;
    bool watched = false;
    bool queued = false;
    std::uint32_t watched_edges = 0;

    double member_weight = 0;
    /// The clock's reading at the time `since`.
    double clock = 0;
    double since = 0;
    /// By the reading at which they end.
    IndexedHeap members;
    std::vector<Arc> arcs_in;
    /// The first `watched_edges` lead to watched links.
    std::vector<Arc> arcs_out;
  };

  /// What the innermost loops touch of a link, kept apart so that it stays in the nearest cache.
  struct alignas(32) Gauge {
    /// Zero without members.
    double level = 0;
    /// Of the flows that are not members.
    double load = 0;
    /// A load between these needs no review.
    double least_quiet = never;
    double max_quiet = never;

    bool is_quiet() const { return least_quiet <= load && load <= max_quiet; }
  };

  struct Edge {
    Slot from = 0;
    Slot to = 0;
    HopId hops = no_id;
    std::uint32_t position_in = 0;
    std::uint32_t position_out = 0;
  };

  struct Ranked {
    double level;
    std::uint32_t id;

    auto operator<=>(const Ranked&) const = default;
  };

  struct EdgeHash {
    std::size_t operator()(std::uint64_t ends) const { return ends * 0x9e3779b97f4a7c15 >> 32; }
  };

  double clock_at(Slot slot, double now) const {
    return links_[slot].clock + gauges_[slot].level * (now - links_[slot].since);
  }
  double next_finish_on(Slot slot) const {
    const Link& link = links_[slot];
    return link.since + std::max(0.0, link.members.top().key - link.clock) / gauges_[slot].level;
  }
  double level_seen(Slot of, Slot by) const {
    return links_[by].watched ? gauges_[of].level : links_[of].reserved_level;
  }
  /// In bytes per unit of weight.
  double work_left(FlowId id, double now) const {
    const Slot slot = bottleneck_of_[id];
    return links_[slot].members.key_of(id, member_positions_) - clock_at(slot, now);
  }

  Slot likely_bottleneck(FlowId id) const;
  void join(FlowId id, Slot slot, double work, double now);
  void leave(FlowId id);

  EdgeId edge_between(Slot from, Slot to);
  void add_weight(EdgeId id, double weight);
  void remove_edge(EdgeId id);
  void swap_arcs_out(Link& from, std::uint32_t one, std::uint32_t other);
  void set_watched(Slot slot, bool watched);

  void review(Slot slot);
  void settle(Slot slot, double now);
  double find_level(Slot slot);
  void set_level(Slot slot, double level, double now);
  void pass_on(std::span<const Arc> arcs, double change);

  FlowGraph& graph_;
  std::vector<Link> links_;
  std::vector<Gauge> gauges_;
  Pool<Edge> edges_;
  tsl::robin_map<std::uint64_t, EdgeId, EdgeHash> edge_ids_;
  std::vector<EdgeId> edge_of_hop_;
  std::vector<Slot> bottleneck_of_;
  IndexedHeap::Positions member_positions_;

  /// The links with members, by the time at which the first one ends.
  IndexedHeap finishes_;
  IndexedHeap::Positions finish_positions_;

  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> unsettled_;
  double tolerance_ = 0;
  std::size_t work_ = 0;
  std::vector<Ranked> faster_arcs_;
  std::vector<FlowId> taken_over_;
};

}  // namespace collsim::sim
