#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "collsim/sim/network/pool.hpp"

namespace collsim::sim {

using FlowId = std::uint32_t;
/// A link's number for as long as flows share it. These are dense, whatever the platform's size.
using Slot = std::uint32_t;
using HopId = std::uint32_t;

/// The flows that share links, and the links that they cross.
class FlowGraph {
 public:
  struct Link {
    double capacity = 0;
    /// A flow that crosses the link twice counts twice.
    std::uint32_t users = 0;
    /// Whatever the link is to the one who opened it.
    std::uint32_t name = 0;
    /// Is full when its heaviest flow alone fills it. Only the component solver knows these.
    bool is_fat_pipe = false;
  };

  struct Flow {
    /// Flows that the same link holds back get rates in proportion to their weights.
    double weight = 0;
    HopId first_hop = 0;
    /// Equal to `first_hop` for a flow that is not in the graph.
    HopId end_hop = 0;
  };

  /// One flow on one link. A solver may keep it in one list.
  struct Hop {
    Slot link = 0;
    FlowId flow = 0;
    HopId previous = no_id;
    HopId next = no_id;
  };

  Slot open_link(const Link& link) {
    const Slot slot = links_.acquire();
    links_[slot] = link;
    return slot;
  }

  void add(FlowId id, std::span<const Slot> route, double weight) {
    if (id >= flows_.size()) flows_.resize(id + 1);
    HopId hop = allocate_hops(route.size());
    flows_[id] = {weight, hop, hop + static_cast<HopId>(route.size())};
    for (const Slot slot : route) {
      hops_[hop++] = {.link = slot, .flow = id};
      ++links_[slot].users;
    }
  }

  /// Closes the links that are left idle, and passes their names to `on_idle`.
  template <class OnIdle>
  void remove(FlowId id, OnIdle on_idle) {
    Flow& flow = flows_[id];
    for (const Hop& hop : hops_of(id)) {
      if (--links_[hop.link].users > 0) continue;
      on_idle(links_[hop.link].name);
      links_.release(hop.link);
    }
    HopId& free = free_hops_[flow.end_hop - flow.first_hop];
    hops_[flow.first_hop].next = free;
    free = flow.first_hop;
    flow.end_hop = flow.first_hop;
    if (!links_.empty()) return;
    fresh_hop_ = 0;
    std::ranges::fill(free_hops_, no_id);
  }

  void push_front(HopId& list, HopId id) {
    hops_[id].previous = no_id;
    hops_[id].next = list;
    if (list != no_id) hops_[list].previous = id;
    list = id;
  }

  void erase(HopId& list, HopId id) {
    const Hop& hop = hops_[id];
    (hop.previous == no_id ? list : hops_[hop.previous].next) = hop.next;
    if (hop.next != no_id) hops_[hop.next].previous = hop.previous;
  }

  const Link& link(Slot slot) const { return links_[slot]; }
  const Flow& flow(FlowId id) const { return flows_[id]; }
  const Hop& hop(HopId id) const { return hops_[id]; }
  std::span<const Hop> hops_of(FlowId id) const {
    return {hops_.data() + flows_[id].first_hop, hops_.data() + flows_[id].end_hop};
  }

  /// Bounds on the numbers in use, for tables kept beside the graph.
  std::size_t link_extent() const { return links_.extent(); }
  std::size_t flow_extent() const { return flows_.size(); }
  std::size_t hop_extent() const { return hops_.size(); }

 private:
  HopId allocate_hops(std::size_t count) {
    if (count >= free_hops_.size()) free_hops_.resize(count + 1, no_id);
    const HopId reused = free_hops_[count];
    if (reused != no_id) {
      free_hops_[count] = hops_[reused].next;
      return reused;
    }
    if (fresh_hop_ + count > hops_.size()) hops_.resize(fresh_hop_ + count);
    return std::exchange(fresh_hop_, fresh_hop_ + static_cast<HopId>(count));
  }

  Pool<Link> links_;
  std::vector<Flow> flows_;
  std::vector<Hop> hops_;
  /// For each length of route, a list of free runs of hops.
  std::vector<HopId> free_hops_;
  HopId fresh_hop_ = 0;
};

}  // namespace collsim::sim
