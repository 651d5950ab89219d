#pragma once

#include <span>
#include <vector>

#include "collsim/sim/network/event_queue.hpp"
#include "collsim/sim/network/flow/flow_graph.hpp"
#include "collsim/sim/network/flow/indexed_heap.hpp"

namespace collsim::sim {

/// Weighted max-min rates, approximately, at a cost per flow that does not grow with the number of
/// flows on its links.
///
/// As in BottleneckSolver, each flow is a member of the link that limits it, and its rate is its
/// weight times that link's level. The level follows every change at once, so the link stays
/// exactly full. The flow's other links count it at a published rate, which lags behind.
///
/// Rebalancing a link visits its flows: it reassigns those that have another bottleneck now, and
/// publishes the members' rates. That happens at once if the published rates miss the link's
/// capacity by much, and otherwise after a fraction of the lifetime of its flows.
class ApproximateSolver {
 public:
  explicit ApproximateSolver(FlowGraph& graph) : graph_{graph} {}

  /// The flow has just joined the graph.
  void add(FlowId id, double bytes);

  void solve(double now);

  /// No flow ends, and no link is due to be rebalanced, before this.
  double next_finish() const { return events_.empty() ? never : events_.top().key; }

  /// Appends the flows that end by `limit`. The caller removes them from the graph, and solves.
  void take_finished(double limit, std::vector<FlowId>& finished);

  double bytes_left(FlowId id, double now) const {
    return get_work_left(id, now) * flows_[id].weight;
  }

 private:
  /// What a visit to a flow reads of each of its links, in one cache line.
  struct alignas(64) LinkLoad {
    double capacity = 0;
    /// The published rates of the members, and of the other flows.
    double member_load = 0;
    double cross_load = 0;
    double member_weight = 0;
    /// Of the flows that have no bottleneck yet.
    double pending_weight = 0;
    double total_weight = 0;
    std::uint32_t member_count = 0;
    bool is_changed = false;
  };

  struct Crossing {
    FlowId flow;
    HopId hop;
  };

  struct Member {
    /// The reading of the link's clock at which the flow ends.
    double finish;
    FlowId flow;

    bool operator<(const Member& other) const { return finish > other.finish; }
  };

  struct Link {
    /// The clock counts bytes per unit of weight. It read `clock` at the time `since`.
    double level = 0;
    double clock = 0;
    double since = 0;
    double rebalance_time = never;
    /// The sizes with which its flows started.
    double total_bytes = 0;
    /// A heap. Entries below the top may be of flows that have left.
    std::vector<Member> members;
    std::vector<Crossing> crossings;
  };

  struct Flow {
    double weight = 0;
    /// The published rate over the weight.
    double level = 0;
    /// As in its Member.
    double finish = 0;
    double bytes = 0;
    Slot bottleneck = no_id;
    HopId first_hop = 0;
    HopId end_hop = 0;
  };

  /// The level at which a link would hold a flow.
  struct Limit {
    double level = never;
    Slot link = no_id;
  };

  struct Demand {
    Limit limit;
    double weight;
    FlowId flow;
  };

  double get_clock(Slot slot, double now) const {
    return links_[slot].clock + links_[slot].level * (now - links_[slot].since);
  }
  double get_work_left(FlowId id, double now) const {
    return flows_[id].finish - get_clock(flows_[id].bottleneck, now);
  }
  std::span<const Slot> get_route(const Flow& flow) const {
    return {hop_links_.data() + flow.first_hop, hop_links_.data() + flow.end_hop};
  }
  double get_first_finish(Slot slot) const;
  double compute_level(Slot slot) const;
  /// How far the published rates are from filling the link, as a fraction of its capacity.
  double compute_imbalance(Slot slot) const;
  /// The lowest limit among the flow's links other than its bottleneck.
  Limit find_limit(FlowId id) const;

  void mark_changed(Slot slot);
  void join(FlowId id, Limit limit, double work, double now);
  void leave(FlowId id);
  void pop_stale_members(Slot slot);
  void publish(FlowId id, double level);
  void remove(FlowId id);

  void assign_pending_flows(double now);
  void rebalance(Slot slot, double now);
  double fill_demands(Slot slot) const;
  void schedule(Slot slot, double now);

  FlowGraph& graph_;
  std::vector<LinkLoad> loads_;
  std::vector<Link> links_;
  std::vector<Flow> flows_;
  /// Each hop's index in its link's `crossings`.
  std::vector<std::uint32_t> crossing_indices_;
  /// Each hop's link, more densely than the graph has it.
  std::vector<Slot> hop_links_;

  /// The links, by the time of their first finish or their next rebalancing.
  IndexedHeap events_;
  IndexedHeap::Positions event_positions_;

  std::vector<FlowId> pending_flows_;
  std::vector<Slot> changed_links_;
  std::vector<std::pair<double, Slot>> unbalanced_links_;
  std::vector<Demand> demands_;
};

}  // namespace collsim::sim
