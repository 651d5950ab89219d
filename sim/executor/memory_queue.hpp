#pragma once

#include <algorithm>
#include <variant>
#include <vector>

#include "collsim/sim/executor/observer.hpp"
#include "collsim/sim/executor/process.hpp"

namespace collsim::sim {

/// The copies and reductions of a process whose node's memory can be saturated.
///
/// The process runs ahead at its own rates, as always. Each segment of its work is also a flow
/// through the node's memory. Transfers that it posts afterwards are held until that flow ends, and
/// are late by as much as the flow was.
struct MemoryQueue {
  /// Consecutive copies and reductions, with the times that they have if nothing slows them.
  struct Work {
    Seconds start;
    Seconds end;
    double bytes = 0;
  };
  using Step = std::variant<Work, Message*>;

  void add_work(const Work& work) {
    if (open_work.bytes == 0) open_work.start = work.start;
    open_work.end = work.end;
    open_work.bytes += work.bytes;
  }
  void add_endpoint(SimulatedEndpoint& endpoint) {
    if (!std::ranges::contains(endpoints, &endpoint)) endpoints.push_back(&endpoint);
  }
  /// The endpoints of a stalled process do not advance.
  bool is_stalled() const { return !steps.empty(); }

  Process* process = nullptr;
  Work open_work;  ///< What has been done since the last post.
  std::vector<Step> steps;
  std::size_t step_index = 0;
  bool is_transmitting = false;  ///< Otherwise a timer is set for the start of the current step.
  Seconds delay;                 ///< By which the finished steps were late.
  std::vector<SimulatedEndpoint*> endpoints;  ///< To resume when the stall ends.
};

}  // namespace collsim::sim
