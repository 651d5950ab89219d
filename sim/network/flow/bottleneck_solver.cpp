#include "collsim/sim/network/flow/bottleneck_solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace collsim::sim {
namespace {

/// A level that moves by less than this fraction is left as it was.
constexpr double usual_tolerance = 1e-12;
/// A flow moves only to a link whose level is lower by this many tolerances.
constexpr double takeover_tolerances = 8;
/// A reserved level is renewed at this multiple of the true one, and lasts until it is below the
/// true one or above its square.
constexpr double headroom = 1.15;

constexpr std::size_t work_per_settle = 16;
constexpr std::size_t work_per_takeover = 128;

/// Below it, a link with no members need not be watched.
double resting_load(double capacity) { return capacity / (headroom * headroom); }

std::uint64_t key_of(Slot from, Slot to) { return std::uint64_t{from} << 32 | to; }

}  // namespace

void BottleneckSolver::add(FlowId id, double bytes, double now) {
  links_.resize(graph_.link_extent());
  gauges_.resize(graph_.link_extent());
  finish_positions_.resize(graph_.link_extent(), no_id);
  bottleneck_of_.resize(graph_.flow_extent());
  member_positions_.resize(graph_.flow_extent(), no_id);
  edge_of_hop_.resize(graph_.hop_extent());
  for (const FlowGraph::Hop& hop : graph_.hops_of(id)) {
    links_[hop.link].capacity = graph_.link(hop.link).capacity;
  }
  join(id, likely_bottleneck(id), bytes / graph_.flow(id).weight, now);
}

// A wrong guess costs only time: the true bottleneck takes the flow over.
Slot BottleneckSolver::likely_bottleneck(FlowId id) const {
  const auto rank = [&](const FlowGraph::Hop& hop) {
    const double level = gauges_[hop.link].level;
    return std::pair{level > 0 ? level : never,
                     links_[hop.link].capacity / graph_.link(hop.link).users};
  };
  return std::ranges::min(graph_.hops_of(id), {}, rank).link;
}

void BottleneckSolver::take_finished(double limit, std::vector<FlowId>& finished) {
  while (next_finish() <= limit) {
    const Slot slot = finishes_.top().id;
    finishes_.erase(slot, finish_positions_);
    const Link& link = links_[slot];
    while (link.has_members && next_finish_on(slot) <= limit) {
      finished.push_back(link.members.top().id);
      leave(finished.back());
    }
  }
}

void BottleneckSolver::join(FlowId id, Slot slot, double work, double now) {
  Link& link = links_[slot];
  if (!link.watched) set_watched(slot, true);
  link.has_members = true;
  link.members.set({clock_at(slot, now) + work, id}, member_positions_);
  bottleneck_of_[id] = slot;

  const FlowGraph::Flow flow = graph_.flow(id);
  for (HopId hop = flow.first_hop; hop != flow.end_hop; ++hop) {
    const Slot crossed = graph_.hop(hop).link;
    if (crossed == slot) {
      link.member_weight += flow.weight;
    } else {
      const EdgeId edge = edge_of_hop_[hop] = edge_between(slot, crossed);
      add_weight(edge, flow.weight);
      graph_.push_front(edges_[edge].hops, hop);
    }
    review(crossed);
  }
}

void BottleneckSolver::leave(FlowId id) {
  const Slot slot = bottleneck_of_[id];
  Link& link = links_[slot];
  link.members.erase(id, member_positions_);

  const FlowGraph::Flow flow = graph_.flow(id);
  for (HopId hop = flow.first_hop; hop != flow.end_hop; ++hop) {
    const Slot crossed = graph_.hop(hop).link;
    if (crossed == slot) {
      link.member_weight -= flow.weight;
    } else {
      const EdgeId edge = edge_of_hop_[hop];
      add_weight(edge, -flow.weight);
      graph_.erase(edges_[edge].hops, hop);
      if (edges_[edge].hops == no_id) remove_edge(edge);
    }
    review(crossed);
  }
  if (!link.members.empty()) return;
  link.has_members = false;
  gauges_[slot].level = link.reserved_level = link.member_weight = link.clock = 0;
  finishes_.erase(slot, finish_positions_);
}

BottleneckSolver::EdgeId BottleneckSolver::edge_between(Slot from, Slot to) {
  const auto [entry, is_new] = edge_ids_.try_emplace(key_of(from, to));
  if (!is_new) return entry->second;
  const EdgeId id = entry.value() = edges_.acquire();
  Link& source = links_[from];
  Link& target = links_[to];
  edges_[id] = {.from = from,
                .to = to,
                .position_in = static_cast<std::uint32_t>(target.arcs_in.size()),
                .position_out = static_cast<std::uint32_t>(source.arcs_out.size())};
  target.arcs_in.push_back({.other = from, .edge = id});
  source.arcs_out.push_back({.other = to, .edge = id});
  if (target.watched) swap_arcs_out(source, edges_[id].position_out, source.watched_edges++);
  return id;
}

void BottleneckSolver::add_weight(EdgeId id, double weight) {
  const Edge& edge = edges_[id];
  links_[edge.from].arcs_out[edge.position_out].weight += weight;
  links_[edge.to].arcs_in[edge.position_in].weight += weight;
  gauges_[edge.to].load += weight * level_seen(edge.from, edge.to);
}

void BottleneckSolver::remove_edge(EdgeId id) {
  const Edge& edge = edges_[id];
  Link& source = links_[edge.from];
  Link& target = links_[edge.to];
  if (target.watched) swap_arcs_out(source, edge.position_out, --source.watched_edges);
  swap_arcs_out(source, edge.position_out, static_cast<std::uint32_t>(source.arcs_out.size() - 1));
  source.arcs_out.pop_back();

  const Arc moved = target.arcs_in[edge.position_in] = target.arcs_in.back();
  edges_[moved.edge].position_in = edge.position_in;
  target.arcs_in.pop_back();
  if (target.arcs_in.empty()) gauges_[edge.to].load = 0;

  edge_ids_.erase(key_of(edge.from, edge.to));
  edges_.release(id);
}

void BottleneckSolver::swap_arcs_out(Link& from, std::uint32_t one, std::uint32_t other) {
  if (one == other) return;
  std::swap(from.arcs_out[one], from.arcs_out[other]);
  edges_[from.arcs_out[one].edge].position_out = one;
  edges_[from.arcs_out[other].edge].position_out = other;
}

void BottleneckSolver::set_watched(Slot slot, bool watched) {
  links_[slot].watched = watched;
  double load = 0;
  for (const Arc& arc : links_[slot].arcs_in) {
    Link& source = links_[arc.other];
    const std::uint32_t border = watched ? source.watched_edges++ : --source.watched_edges;
    swap_arcs_out(source, edges_[arc.edge].position_out, border);
    load += arc.weight * level_seen(arc.other, slot);
  }
  gauges_[slot].load = load;
}

// Links without members come last, because an overload is often gone once the others have settled.
void BottleneckSolver::review(Slot slot) {
  Link& link = links_[slot];
  if (link.queued) return;
  Gauge& gauge = gauges_[slot];
  gauge.least_quiet = link.watched ? resting_load(link.capacity) : -never;
  gauge.max_quiet = link.capacity;
  if (!link.has_members && gauge.is_quiet()) return;
  link.queued = true;
  gauge.least_quiet = -never;
  gauge.max_quiet = never;
  unsettled_.push({link.has_members ? gauge.level : never, slot});
}

std::size_t BottleneckSolver::solve(double now) {
  // Rounding could make two links hand a flow back and forth. A growing tolerance ends that.
  const std::size_t max_steps = 64 * (links_.size() + 16);
  tolerance_ = usual_tolerance;
  for (std::size_t steps = 0; !unsettled_.empty(); ++steps) {
    if (steps == max_steps) {
      tolerance_ *= 2;
      steps = 0;
    }
    const Slot slot = unsettled_.top().id;
    unsettled_.pop();
    settle(slot, now);
    links_[slot].queued = false;
    gauges_[slot].least_quiet = never;
  }
  return std::exchange(work_, 0);
}

void BottleneckSolver::settle(Slot slot, double now) {
  const Link& link = links_[slot];
  const Gauge& gauge = gauges_[slot];
  if (!link.watched && gauge.load > link.capacity) set_watched(slot, true);
  if (!link.has_members && gauge.load <= link.capacity) {
    if (link.watched && gauge.load < resting_load(link.capacity)) set_watched(slot, false);
    return;
  }

  const double level = find_level(slot);
  work_ += work_per_settle + link.arcs_in.size() + link.watched_edges +
           work_per_takeover * taken_over_.size();
  if (level == never) return;
  if (std::abs(level - gauge.level) > level * tolerance_) set_level(slot, level, now);
  for (const FlowId id : taken_over_) {
    if (bottleneck_of_[id] == slot) continue;
    const double work = work_left(id, now);
    leave(id);
    join(id, slot, work, now);
  }
  finishes_.set({next_finish_on(slot), slot}, finish_positions_);
}

// Also lists, in `taken_over_`, the flows that must slow down to that level.
double BottleneckSolver::find_level(Slot slot) {
  const Link& link = links_[slot];
  double load = 0;
  double highest = 0;
  for (const Arc& arc : link.arcs_in) {
    const double level = gauges_[arc.other].level;
    load += arc.weight * level;
    highest = std::max(highest, level);
  }
  gauges_[slot].load = load;
  taken_over_.clear();

  const double margin = 1 + takeover_tolerances * tolerance_;
  if (!link.has_members && load <= link.capacity * margin) return never;
  double weight = link.member_weight;
  double level = link.has_members ? (link.capacity - load) / weight : 0;
  if (highest <= level * margin) return level;

  faster_arcs_.clear();
  for (std::uint32_t position = 0; position < link.arcs_in.size(); ++position) {
    const double other = gauges_[link.arcs_in[position].other].level;
    if (other > level * margin) faster_arcs_.push_back({other, position});
  }
  std::ranges::make_heap(faster_arcs_);
  while (!faster_arcs_.empty() && faster_arcs_.front().level > level * margin) {
    const Arc& arc = link.arcs_in[faster_arcs_.front().id];
    load -= arc.weight * faster_arcs_.front().level;
    weight += arc.weight;
    level = (link.capacity - load) / weight;
    for (HopId hop = edges_[arc.edge].hops; hop != no_id; hop = graph_.hop(hop).next) {
      taken_over_.push_back(graph_.hop(hop).flow);
    }
    std::ranges::pop_heap(faster_arcs_);
    faster_arcs_.pop_back();
  }
  return level;
}

void BottleneckSolver::set_level(Slot slot, double level, double now) {
  Link& link = links_[slot];
  link.clock = clock_at(slot, now);
  link.since = now;
  const std::span<const Arc> arcs = link.arcs_out;
  pass_on(arcs.first(link.watched_edges), level - gauges_[slot].level);
  gauges_[slot].level = level;
  if (level <= link.reserved_level && link.reserved_level <= level * headroom * headroom) return;
  pass_on(arcs.subspan(link.watched_edges), level * headroom - link.reserved_level);
  link.reserved_level = level * headroom;
}

void BottleneckSolver::pass_on(std::span<const Arc> arcs, double change) {
  for (const Arc& arc : arcs) {
    Gauge& gauge = gauges_[arc.other];
    gauge.load += arc.weight * change;
    if (!gauge.is_quiet()) [[unlikely]]
      review(arc.other);
  }
}

}  // namespace collsim::sim
