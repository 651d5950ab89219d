#include "collsim/sim/network/flow/approximate_solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace collsim::sim {
namespace {

/// A link with a larger imbalance is rebalanced at once.
constexpr double max_imbalance = 0.2;
/// A smaller imbalance is left as it is.
constexpr double negligible_imbalance = 2e-3;
/// Any imbalance in between lasts for this fraction of the lifetime of the link's flows.
constexpr double rebalance_delay = 0.25;
/// A flow changes its bottleneck only for a level that is lower by this factor.
constexpr double reassignment_margin = 1.02;
/// Links that are still unbalanced after this many rounds of one instant wait for their delay.
constexpr int max_rebalance_rounds = 32;

}  // namespace

void ApproximateSolver::add(FlowId id, double bytes) {
  if (loads_.size() < graph_.link_extent()) {
    loads_.resize(graph_.link_extent());
    links_.resize(graph_.link_extent());
    event_positions_.resize(graph_.link_extent(), no_id);
  }
  if (id >= flows_.size()) flows_.resize(graph_.flow_extent());
  hop_links_.resize(graph_.hop_extent());
  crossing_indices_.resize(graph_.hop_extent());

  const FlowGraph::Flow flow = graph_.flow(id);
  flows_[id] = {
      .weight = flow.weight, .bytes = bytes, .first_hop = flow.first_hop, .end_hop = flow.end_hop};
  for (HopId hop = flow.first_hop; hop != flow.end_hop; ++hop) {
    const Slot slot = hop_links_[hop] = graph_.hop(hop).link;
    LinkLoad& load = loads_[slot];
    Link& link = links_[slot];
    if (link.crossings.empty()) load.capacity = graph_.link(slot).capacity;
    load.pending_weight += flow.weight;
    load.total_weight += flow.weight;
    if (bytes != never) link.total_bytes += bytes;
    crossing_indices_[hop] = static_cast<std::uint32_t>(link.crossings.size());
    link.crossings.push_back({id, hop});
  }
  pending_flows_.push_back(id);
}

void ApproximateSolver::remove(FlowId id) {
  leave(id);
  const Flow& flow = flows_[id];
  for (HopId hop = flow.first_hop; hop != flow.end_hop; ++hop) {
    const Slot slot = hop_links_[hop];
    LinkLoad& load = loads_[slot];
    Link& link = links_[slot];
    const Crossing last = link.crossings[crossing_indices_[hop]] = link.crossings.back();
    crossing_indices_[last.hop] = crossing_indices_[hop];
    link.crossings.pop_back();
    load.total_weight -= flow.weight;
    link.total_bytes -= flow.bytes;
    if (!link.crossings.empty()) continue;
    // The slot may be reused for another link.
    load.cross_load = load.total_weight = load.pending_weight = link.total_bytes = 0;
    link.rebalance_time = never;
    events_.erase(slot, event_positions_);
  }
}

inline void ApproximateSolver::mark_changed(Slot slot) {
  LinkLoad& load = loads_[slot];
  if (load.is_changed || (load.member_count == 0 && load.cross_load <= load.capacity)) return;
  load.is_changed = true;
  changed_links_.push_back(slot);
}

void ApproximateSolver::join(FlowId id, Limit limit, double work, double now) {
  Flow& flow = flows_[id];
  flow.bottleneck = limit.link;
  flow.level = limit.level;
  flow.finish = get_clock(limit.link, now) + work;
  std::vector<Member>& members = links_[limit.link].members;
  members.push_back({flow.finish, id});
  std::push_heap(members.begin(), members.end());
  const double rate = flow.weight * flow.level;
  for (const Slot crossed : get_route(flow)) {
    LinkLoad& load = loads_[crossed];
    if (crossed == limit.link) {
      ++load.member_count;
      load.member_weight += flow.weight;
      load.member_load += rate;
    } else {
      load.cross_load += rate;
    }
    mark_changed(crossed);
  }
}

void ApproximateSolver::leave(FlowId id) {
  Flow& flow = flows_[id];
  const Slot slot = std::exchange(flow.bottleneck, no_id);
  Link& link = links_[slot];
  const double rate = flow.weight * flow.level;
  for (const Slot crossed : get_route(flow)) {
    mark_changed(crossed);
    LinkLoad& load = loads_[crossed];
    if (crossed != slot) {
      load.cross_load -= rate;
    } else if (--load.member_count > 0) {
      load.member_weight -= flow.weight;
      load.member_load -= rate;
    } else {
      load.member_weight = load.member_load = link.level = link.clock = 0;
      link.members.clear();
    }
  }
  if (!link.members.empty() && link.members.front().flow == id) pop_stale_members(slot);
}

void ApproximateSolver::pop_stale_members(Slot slot) {
  std::vector<Member>& members = links_[slot].members;
  while (true) {
    const Flow& flow = flows_[members.front().flow];
    if (flow.bottleneck == slot && flow.finish == members.front().finish) return;
    std::pop_heap(members.begin(), members.end());
    members.pop_back();
  }
}

void ApproximateSolver::publish(FlowId id, double level) {
  Flow& flow = flows_[id];
  const double change = flow.weight * (level - flow.level);
  flow.level = level;
  for (const Slot crossed : get_route(flow)) {
    LinkLoad& load = loads_[crossed];
    (crossed == flow.bottleneck ? load.member_load : load.cross_load) += change;
    mark_changed(crossed);
  }
}

// No max-min level is below the link's capacity over the weight of all its flows.
double ApproximateSolver::compute_level(Slot slot) const {
  const LinkLoad& load = loads_[slot];
  return std::max((load.capacity - load.cross_load) / load.member_weight,
                  load.capacity / load.total_weight);
}

double ApproximateSolver::compute_imbalance(Slot slot) const {
  const LinkLoad& load = loads_[slot];
  const double excess = (load.member_load + load.cross_load) / load.capacity - 1;
  return load.member_count > 0 ? std::abs(excess) : excess;
}

ApproximateSolver::Limit ApproximateSolver::find_limit(FlowId id) const {
  const Flow& flow = flows_[id];
  const bool is_pending = flow.bottleneck == no_id;
  const double rate = flow.weight * flow.level;
  Limit limit;
  for (const Slot crossed : get_route(flow)) {
    if (crossed == flow.bottleneck) continue;
    const LinkLoad& load = loads_[crossed];
    const double spare = load.capacity - load.cross_load + rate;
    const double weight = load.member_weight +
                          (is_pending ? std::max(load.pending_weight, flow.weight) : flow.weight);
    if (spare >= limit.level * weight) continue;
    const double level = std::max(spare / weight, load.capacity / load.total_weight);
    if (level < limit.level) limit = {level, crossed};
  }
  return limit;
}

double ApproximateSolver::get_first_finish(Slot slot) const {
  const Link& link = links_[slot];
  if (link.members.empty()) return never;
  return link.since + std::max(0.0, link.members.front().finish - link.clock) / link.level;
}

void ApproximateSolver::take_finished(double limit, std::vector<FlowId>& finished) {
  while (next_finish() <= limit) {
    const Slot slot = events_.top().id;
    events_.erase(slot, event_positions_);
    // Whichever event this is, the link is looked at again.
    if (!std::exchange(loads_[slot].is_changed, true)) changed_links_.push_back(slot);
    while (get_first_finish(slot) <= limit) {
      finished.push_back(links_[slot].members.front().flow);
      remove(finished.back());
    }
  }
}

void ApproximateSolver::assign_pending_flows(double now) {
  for (const FlowId id : pending_flows_) {
    const Flow& flow = flows_[id];
    const Limit limit = find_limit(id);
    for (const Slot crossed : get_route(flow)) {
      loads_[crossed].pending_weight -= flow.weight;
    }
    join(id, limit, flow.bytes / flow.weight, now);
  }
  pending_flows_.clear();
}

void ApproximateSolver::solve(double now) {
  assign_pending_flows(now);
  const double instant_end = same_instant_until(now);
  for (int round = 0; !changed_links_.empty(); ++round) {
    for (const Slot slot : changed_links_) {
      LinkLoad& load = loads_[slot];
      const bool is_due = links_[slot].rebalance_time <= instant_end;
      if (is_due) links_[slot].rebalance_time = never;
      if (round < max_rebalance_rounds &&
          compute_imbalance(slot) > (is_due ? negligible_imbalance : max_imbalance)) {
        unbalanced_links_.emplace_back(load.capacity / load.total_weight, slot);
      } else {
        load.is_changed = false;
        schedule(slot, now);
      }
    }
    changed_links_.clear();
    // The lowest levels depend least on the others.
    std::ranges::sort(unbalanced_links_);
    for (const auto& [level, slot] : unbalanced_links_) {
      if (compute_imbalance(slot) > negligible_imbalance) rebalance(slot, now);
      changed_links_.push_back(slot);
    }
    unbalanced_links_.clear();
  }
}

/// The level at which `demands_` fill the link, or `never`. It is approached from below.
double ApproximateSolver::fill_demands(Slot slot) const {
  const double capacity = loads_[slot].capacity;
  double level = capacity / loads_[slot].total_weight;
  while (true) {
    double spare = capacity;
    double weight = 0;
    for (const Demand& demand : demands_) {
      const bool is_satisfied = demand.limit.level < level;
      spare -= is_satisfied ? demand.weight * demand.limit.level : 0;
      weight += is_satisfied ? 0 : demand.weight;
    }
    if (weight == 0) return never;
    if (spare / weight <= level * (1 + negligible_imbalance))
      return std::max(level, spare / weight);
    level = spare / weight;
  }
}

void ApproximateSolver::rebalance(Slot slot, double now) {
  Link& link = links_[slot];
  link.rebalance_time = never;
  demands_.clear();
  for (const Crossing crossing : link.crossings) {
    // The visit is bound by cache misses, which this loop overlaps.
    __builtin_prefetch(&hop_links_[crossing.hop]);
    const Flow& flow = flows_[crossing.flow];
    demands_.push_back({{flow.level, flow.bottleneck}, flow.weight, crossing.flow});
  }
  for (Demand& demand : demands_) {
    if (demand.limit.link == slot) demand.limit = find_limit(demand.flow);
  }
  const double level = fill_demands(slot);
  const double takeover_level =
      link.members.empty() ? level * (1 - 1e-9) : level * reassignment_margin;
  for (const Demand& demand : demands_) {
    const bool is_member = flows_[demand.flow].bottleneck == slot;
    if (is_member ? demand.limit.level * reassignment_margin >= level
                  : demand.limit.level <= takeover_level) {
      continue;
    }
    const double work = get_work_left(demand.flow, now);
    leave(demand.flow);
    join(demand.flow, is_member ? demand.limit : Limit{level, slot}, work, now);
  }
  if (link.members.empty()) return;
  const double member_level = compute_level(slot);
  for (const Demand& demand : demands_) {
    if (flows_[demand.flow].bottleneck == slot) publish(demand.flow, member_level);
  }
}

void ApproximateSolver::schedule(Slot slot, double now) {
  Link& link = links_[slot];
  const LinkLoad& load = loads_[slot];
  if (load.member_count > 0) {
    link.clock = get_clock(slot, now);
    link.since = now;
    // A few members among many other flows must not take all that those release.
    const double published_level = load.member_load / load.member_weight;
    link.level = std::min(compute_level(slot), published_level / (1 - max_imbalance));
  }
  if (link.rebalance_time == never && compute_imbalance(slot) > negligible_imbalance) {
    const double time = now + rebalance_delay * link.total_bytes / load.capacity;
    if (time > same_instant_until(now)) link.rebalance_time = time;
  }
  const double time = std::min(get_first_finish(slot), link.rebalance_time);
  if (time == never) return events_.erase(slot, event_positions_);
  events_.set({time, slot}, event_positions_);
}

}  // namespace collsim::sim
