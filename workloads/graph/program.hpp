#pragma once

#include <cstdint>
#include <optional>

#include "collsim/workloads/graph/operation.hpp"

namespace collsim::workloads {

/// An operation whose dependencies are satisfied.
struct ReadyOperation {
  Operation operation;
  std::uint32_t handle = 0;  ///< Identifies it to its program until it has finished.
  Seconds ideal_time;        ///< When it would have been ready on an ideal network.
};

/// One rank's dependency graph, which gives out its operations as they become ready. It also
/// propagates their times on an ideal network, so that no second replay is needed for those.
class Program {
 public:
  virtual ~Program() = default;

  /// False if no operation is ready now. Throws InputError if it reads a damaged trace.
  virtual bool take_ready(ReadyOperation& ready) = 0;
  virtual void mark_started(std::uint32_t /*handle*/, Seconds /*ideal_time*/) {}
  virtual void mark_finished(std::uint32_t handle, Seconds ideal_time) = 0;
  /// The position of an operation that keeps it from finishing. Nothing if it has finished.
  virtual std::optional<std::uint32_t> find_unfinished_position() const = 0;
};

}  // namespace collsim::workloads
