#include "collsim/sim/network/flow/max_min_solver.hpp"

#include <utility>

namespace collsim::sim {
namespace {

/// What one change costs the next solver, in the units of work of the solver before it.
constexpr std::size_t component_work_per_change = 16;
constexpr std::size_t bottleneck_work_per_change = 250;
/// A run stays exact until it has wasted this much work, which takes some milliseconds.
constexpr std::size_t exact_work_budget = 2'000'000;

bool can_change_solver(SolverChoice choice) {
  return choice == SolverChoice::exact || choice == SolverChoice::fast;
}

}  // namespace

MaxMinSolver::MaxMinSolver(SolverChoice choice)
    : choice_{choice},
      active_{can_change_solver(choice) ? SolverChoice::components : choice},
      has_approximated_{choice == SolverChoice::approximate} {}

void MaxMinSolver::add_to_solver(FlowId id, double bytes, double now) {
  if (active_ == SolverChoice::components) return components_->add(id, bytes);
  if (active_ == SolverChoice::bottlenecks) return bottlenecks_->add(id, bytes, now);
  approximate_.add(id, bytes);
}

void MaxMinSolver::solve_changes(double now) {
  const std::size_t change_count = std::exchange(changes_, 0);
  const auto add_work = [&](std::size_t& wasted, std::size_t work, std::size_t work_per_change) {
    wasted += work;
    wasted -= std::min(wasted, change_count * work_per_change);
  };
  if (active_ == SolverChoice::components) {
    add_work(wasted_component_work_, components_->solve(now), component_work_per_change);
    // Changing solver adds every flow again, and looks at every number that a flow has had.
    if (can_change_solver(choice_) &&
        wasted_component_work_ > flows_ * component_work_per_change + graph_.flow_extent()) {
      change_solver(has_approximated_ ? SolverChoice::approximate : SolverChoice::bottlenecks, now);
    }
    return;
  }
  if (active_ == SolverChoice::approximate) {
    approximate_.solve(now);
  } else {
    add_work(wasted_bottleneck_work_, bottlenecks_->solve(now), bottleneck_work_per_change);
    if (choice_ == SolverChoice::fast && wasted_bottleneck_work_ > exact_work_budget) {
      change_solver(SolverChoice::approximate, now);
    }
  }
  if (can_change_solver(choice_) && flows_ == 0) active_ = SolverChoice::components;
}

std::vector<MaxMinSolver::Unfinished> MaxMinSolver::unfinished(double now) const {
  std::vector<Unfinished> flows;
  for (FlowId id = 0; id < graph_.flow_extent(); ++id) {
    if (graph_.hops_of(id).empty()) continue;
    flows.push_back(
        {id, visit_solver([&](const auto& solver) { return solver.bytes_left(id, now); })});
  }
  return flows;
}

void MaxMinSolver::change_solver(SolverChoice next, double now) {
  const std::vector<Unfinished> flows = unfinished(now);
  if (active_ == SolverChoice::components) components_.emplace(graph_);
  if (active_ == SolverChoice::bottlenecks) bottlenecks_.emplace(graph_);
  active_ = next;
  wasted_component_work_ = 0;
  has_approximated_ |= next == SolverChoice::approximate;
  for (const auto [id, bytes] : flows) add_to_solver(id, bytes, now);
  visit_solver([&](auto& solver) { solver.solve(now); });
}

}  // namespace collsim::sim
