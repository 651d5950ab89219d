#pragma once

#include <vector>

#include "collsim/sim/network/event_queue.hpp"
#include "collsim/sim/network/flow/flow_graph.hpp"

namespace collsim::sim {

/// Weighted max-min rates by progressive filling, from scratch, for each connected set of flows in
/// which something changed. Best when the sets are small, or when their flows change together.
///
/// A link's level is the rate per unit of weight at which it is full.
class ComponentSolver {
 public:
  explicit ComponentSolver(FlowGraph& graph) : graph_{graph} {}

  /// The flow has just joined the graph.
  void add(FlowId id, double bytes);

  /// Returns the number of flows that it had to look at.
  std::size_t solve(double now);

  /// No flow ends before this.
  double next_finish() const { return finishes_.next(); }

  /// Appends the flows that end by `limit`. The caller removes them from the graph.
  void take_finished(double limit, std::vector<FlowId>& finished);

  double bytes_left(FlowId id, double now) const {
    const Flow& flow = flows_[id];
    return std::max(0.0, flow.bytes - flow.rate * (now - flow.since));
  }

 private:
  struct Link {
    /// What is left for the flows that have no rate yet, their weight and their number.
    double spare = 0;
    double weight = 0;
    std::uint32_t waiting = 0;
    HopId hops = no_id;
    std::uint64_t seen_in = 0;
  };

  struct Flow {
    /// Left at the time `since`.
    double bytes = 0;
    double since = 0;
    /// Zero while it waits for one.
    double rate = 0;
    double finish = never;
    std::uint64_t seen_in = 0;
  };

  struct Candidate {
    double level;
    Slot slot;

    bool operator<(const Candidate& other) const { return level > other.level; }
  };

  /// Returns the lowest level.
  double gather_component(Slot start, double now);
  void gather_flow(FlowId id, double capacity_met, double now);
  /// Of a link on which flows are waiting.
  double level_of(Slot slot) const;
  double fat_pipe_level(Slot slot) const;
  /// Starts from the lowest level.
  void fill(double level);
  void take_full_links(double level);
  void saturate_full_links(double level);
  void saturate(const Link& link, double level);
  void schedule_first_finishers(double now);

  FlowGraph& graph_;
  std::vector<Link> links_;
  std::vector<Flow> flows_;
  std::vector<Slot> changed_;
  /// May hold flows whose finish has since moved.
  EventQueue<FlowId> finishes_;
  std::uint64_t round_ = 0;

  std::vector<Slot> component_links_;
  std::vector<FlowId> component_flows_;
  std::size_t waiting_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<Slot> full_links_;
};

}  // namespace collsim::sim
