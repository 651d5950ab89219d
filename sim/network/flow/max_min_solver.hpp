#pragma once

#include <optional>
#include <span>
#include <vector>

#include "collsim/sim/network/flow/approximate_solver.hpp"
#include "collsim/sim/network/flow/bottleneck_solver.hpp"
#include "collsim/sim/network/flow/component_solver.hpp"
#include "collsim/sim/network/flow/solver_choice.hpp"

namespace collsim::sim {

/// The flows that share links, and when they end. It starts by solving components from scratch. If
/// that keeps visiting many flows for each one that changed, it repairs bottlenecks instead, and if
/// that is slow too it may approximate. It returns to components when no flow is left.
class MaxMinSolver {
  auto visit_solver(this auto& self, auto action) {
    if (self.active_ == SolverChoice::components) return action(*self.components_);
    if (self.active_ == SolverChoice::bottlenecks) return action(*self.bottlenecks_);
    return action(self.approximate_);
  }

 public:
  explicit MaxMinSolver(SolverChoice choice);

  /// The link is closed when its last flow ends.
  Slot open_link(const FlowGraph::Link& link) { return graph_.open_link(link); }

  void add(FlowId id, std::span<const Slot> route, double weight, double bytes, double now) {
    graph_.add(id, route, weight);
    ++flows_;
    ++changes_;
    add_to_solver(id, bytes, now);
  }

  /// Must be called after a change, before time passes.
  void solve(double now) {
    if (changes_ > 0 || active_ == SolverChoice::approximate) solve_changes(now);
  }

  /// No flow ends before this.
  double next_finish() const {
    return visit_solver([](const auto& solver) { return solver.next_finish(); });
  }

  /// Removes and returns the flows that end by `limit`. `on_idle` gets the names of closed links.
  template <class OnIdle>
  std::span<const FlowId> take_finished(double limit, OnIdle on_idle) {
    finished_.clear();
    visit_solver([&](auto& solver) { solver.take_finished(limit, finished_); });
    for (const FlowId id : finished_) graph_.remove(id, on_idle);
    flows_ -= finished_.size();
    changes_ += finished_.size();
    return finished_;
  }

  struct Unfinished {
    FlowId id;
    double bytes;
  };
  std::vector<Unfinished> unfinished(double now) const;

  /// Whether any rate so far came from the approximate solver.
  bool has_approximated() const { return has_approximated_; }

 private:
  void solve_changes(double now);
  void add_to_solver(FlowId id, double bytes, double now);
  void change_solver(SolverChoice next, double now);

  SolverChoice choice_;
  FlowGraph graph_;
  std::optional<ComponentSolver> components_{graph_};
  std::optional<BottleneckSolver> bottlenecks_{graph_};
  ApproximateSolver approximate_{graph_};
  SolverChoice active_;
  bool has_approximated_;

  std::size_t flows_ = 0;
  std::size_t changes_ = 0;
  /// The work that the next solver would have saved lately, in each solver's unit.
  std::size_t wasted_component_work_ = 0;
  std::size_t wasted_bottleneck_work_ = 0;
  std::vector<FlowId> finished_;
};

}  // namespace collsim::sim
