#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collsim/core/fault.hpp"

namespace collsim {

/// A step's position among those of one rank.
struct StepId {
  std::uint32_t thread = 0;
  std::uint32_t index = 0;
};

struct ScheduleStep {
  enum class Kind : std::uint8_t { nothing, send, receive, wait, reduce, copy, compute };

  Kind kind = Kind::nothing;
  EndpointId peer = 0;
  /// Messages match first in, first out for each source, destination and channel.
  std::uint32_t channel = 0;
  std::uint32_t request = 0;  ///< Joins a send or receive to the wait that completes it.
  Slice source;               ///< What a send or copy reads, and a reduction's left operand.
  Slice right_operand;
  /// What is written. A send that has one is buffered there, so that its source is free at once.
  Slice target;
  Seconds duration;  ///< Of a compute step.
  /// A step of another thread that must have been taken first.
  std::optional<StepId> dependency;
  Location where;

  bool is_transfer() const { return kind == Kind::send || kind == Kind::receive; }
  /// Of a transfer: the slice that its peer sees.
  const Slice& get_payload() const { return kind == Kind::send ? source : target; }
};

/// One rank's steps in a call, as a dependency graph: each thread takes its steps in order, and
/// threads run concurrently. A send or receive only starts its transfer.
struct RankSchedule {
  std::vector<std::vector<ScheduleStep>> threads;
  std::vector<Bytes> scratch_sizes;  ///< Of the buffers from `BufferId::first_scratch` on.
  std::uint32_t request_count = 0;

  const ScheduleStep& get_step(StepId id) const { return threads[id.thread][id.index]; }
  /// An order that keeps every thread's order and every dependency. The graph must be acyclic.
  std::vector<StepId> sort_topologically() const;
};

/// By endpoint.
using Schedule = std::vector<RankSchedule>;

}  // namespace collsim
