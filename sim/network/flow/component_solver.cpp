#include "collsim/sim/network/flow/component_solver.hpp"

#include <algorithm>

namespace collsim::sim {
namespace {

/// Levels this close are made equal, so that flows which should end together do.
constexpr double same_level = 1 + 1e-10;

}  // namespace

void ComponentSolver::add(FlowId id, double bytes) {
  if (id >= flows_.size()) flows_.resize(graph_.flow_extent());
  if (links_.size() < graph_.link_extent()) links_.resize(graph_.link_extent());
  flows_[id] = {.bytes = bytes};
  const FlowGraph::Flow flow = graph_.flow(id);
  for (HopId hop = flow.first_hop; hop != flow.end_hop; ++hop) {
    graph_.push_front(links_[graph_.hop(hop).link].hops, hop);
  }
  changed_.push_back(graph_.hop(flow.first_hop).link);
}

void ComponentSolver::take_finished(double limit, std::vector<FlowId>& finished) {
  finishes_.take_until(limit, [&](FlowId id) {
    if (flows_[id].finish > limit) return;
    flows_[id].finish = never;
    finished.push_back(id);
    const FlowGraph::Flow flow = graph_.flow(id);
    for (HopId hop = flow.first_hop; hop != flow.end_hop; ++hop) {
      const Slot slot = graph_.hop(hop).link;
      graph_.erase(links_[slot].hops, hop);
      if (links_[slot].hops != no_id) changed_.push_back(slot);
    }
  });
}

std::size_t ComponentSolver::solve(double now) {
  ++round_;
  std::size_t visited = 0;
  for (const Slot slot : changed_) {
    if (links_[slot].hops == no_id || links_[slot].seen_in == round_) continue;
    fill(gather_component(slot, now));
    schedule_first_finishers(now);
    visited += component_flows_.size();
  }
  changed_.clear();
  return visited;
}

double ComponentSolver::gather_component(Slot start, double now) {
  component_flows_.clear();
  component_links_.assign(1, start);
  links_[start].seen_in = round_;
  double lowest_level = never;
  // NOLINTNEXTLINE(modernize-loop-convert): gather_flow appends to the list.
  for (std::size_t next = 0; next < component_links_.size(); ++next) {
    Link& link = links_[component_links_[next]];
    const FlowGraph::Link shared = graph_.link(component_links_[next]);
    double weight = 0;
    for (HopId hop = link.hops; hop != no_id; hop = graph_.hop(hop).next) {
      const FlowId id = graph_.hop(hop).flow;
      weight += graph_.flow(id).weight;
      if (flows_[id].seen_in != round_) gather_flow(id, shared.capacity, now);
    }
    link.spare = shared.capacity;
    link.weight = weight;
    link.waiting = shared.users;
    lowest_level = std::min(lowest_level, level_of(component_links_[next]));
  }
  return lowest_level;
}

void ComponentSolver::gather_flow(FlowId id, double capacity_met, double now) {
  flows_[id] = {.bytes = bytes_left(id, now), .since = now, .seen_in = round_};
  component_flows_.push_back(id);
  for (const FlowGraph::Hop& hop : graph_.hops_of(id)) {
    if (links_[hop.link].seen_in == round_) continue;
    links_[hop.link].seen_in = round_;
    // A link that the flow has to itself matters only if it is narrower than the one just met.
    const FlowGraph::Link& shared = graph_.link(hop.link);
    if (shared.users > 1 || shared.capacity < capacity_met) component_links_.push_back(hop.link);
  }
}

inline double ComponentSolver::level_of(Slot slot) const {
  if (graph_.link(slot).is_fat_pipe) [[unlikely]]
    return fat_pipe_level(slot);
  return links_[slot].spare / links_[slot].weight;
}

double ComponentSolver::fat_pipe_level(Slot slot) const {
  double heaviest = 0;
  for (HopId hop = links_[slot].hops; hop != no_id; hop = graph_.hop(hop).next) {
    const FlowId id = graph_.hop(hop).flow;
    if (flows_[id].rate == 0) heaviest = std::max(heaviest, graph_.flow(id).weight);
  }
  return graph_.link(slot).capacity / heaviest;
}

// Most components have one level, and need no heap.
void ComponentSolver::fill(double level) {
  waiting_ = component_flows_.size();
  for (const Slot slot : component_links_) {
    if (level_of(slot) <= level * same_level) full_links_.push_back(slot);
  }
  saturate_full_links(level);
  if (waiting_ == 0) return;

  candidates_.clear();
  for (const Slot slot : component_links_) {
    if (links_[slot].waiting > 0) candidates_.push_back({level_of(slot), slot});
  }
  std::make_heap(candidates_.begin(), candidates_.end());
  while (waiting_ > 0) {
    level = std::max(level, candidates_.front().level);
    take_full_links(level);
    saturate_full_links(level);
  }
}

// A link's level only rises as flows get their rates, so a stale entry is put back when it is met.
void ComponentSolver::take_full_links(double level) {
  while (!candidates_.empty() && candidates_.front().level <= level * same_level) {
    std::pop_heap(candidates_.begin(), candidates_.end());
    const Slot slot = candidates_.back().slot;
    candidates_.pop_back();
    if (links_[slot].waiting == 0) continue;
    if (const double own_level = level_of(slot); own_level > level * same_level) {
      candidates_.push_back({own_level, slot});
      std::push_heap(candidates_.begin(), candidates_.end());
    } else {
      full_links_.push_back(slot);
    }
  }
}

// They are listed first because saturating one can raise the level of a fat pipe that tied with it.
void ComponentSolver::saturate_full_links(double level) {
  for (const Slot slot : full_links_) {
    if (waiting_ > 0 && links_[slot].waiting > 0) saturate(links_[slot], level);
  }
  full_links_.clear();
}

void ComponentSolver::saturate(const Link& link, double level) {
  for (HopId hop = link.hops; hop != no_id; hop = graph_.hop(hop).next) {
    const FlowId id = graph_.hop(hop).flow;
    if (flows_[id].rate > 0) continue;
    const double weight = graph_.flow(id).weight;
    const double rate = weight * level;
    flows_[id].rate = rate;
    if (--waiting_ == 0) return;
    for (const FlowGraph::Hop& crossing : graph_.hops_of(id)) {
      Link& crossed = links_[crossing.link];
      crossed.spare -= rate;
      crossed.weight -= weight;
      --crossed.waiting;
    }
  }
}

// The others need no entry: the first finish has their component solved again.
void ComponentSolver::schedule_first_finishers(double now) {
  double first = never;
  for (const FlowId id : component_flows_) {
    Flow& flow = flows_[id];
    flow.finish = now + flow.bytes / flow.rate;
    first = std::min(first, flow.finish);
  }
  if (first == never) return;
  const double limit = same_instant_until(first);
  for (const FlowId id : component_flows_) {
    if (flows_[id].finish > limit) continue;
    flows_[id].finish = first;
    finishes_.add(first, id);
  }
}

}  // namespace collsim::sim
