#pragma once

#include <cstdint>

#include "collsim/support/units.hpp"

namespace collsim::workloads {

using CommunicatorId = std::uint32_t;
using CallId = std::uint32_t;

inline constexpr CommunicatorId world_communicator = 0;
inline constexpr Rank any_source = -1;
inline constexpr std::int32_t any_tag = -1;
/// Sizes are exact in a double up to this.
inline constexpr Count max_operation_size = Count{1} << 53;
inline constexpr Seconds max_operation_duration{1e9};

enum class OperationKind : std::uint8_t { compute, send, receive, collective };

/// MPI's send modes.
enum class SendMode : std::uint8_t { standard, synchronous, buffered };

/// A node of one rank's dependency graph. It is compact, as a graph may hold millions.
struct Operation {
  /// The seconds of a computation, the bytes of a message, or the mean count of a v-form.
  double amount = 0;
  /// A message's other end, as a world rank. In a collective, this rank's index among the members.
  Rank peer = 0;
  /// A message's tag. In a collective, the number of earlier ones on its communicator.
  std::int32_t tag = 0;
  CommunicatorId communicator = world_communicator;
  CallId call = 0;
  /// Where the source defines it, for Workload::describe_position.
  std::uint32_t position = 0;
  OperationKind kind = OperationKind::compute;
  SendMode send_mode = SendMode::standard;
  std::uint8_t stream = 0;  ///< A rank's stream runs one computation at a time.
  std::uint8_t nic = 0;

  Seconds get_duration() const { return Seconds{amount}; }
  Bytes get_size() const { return Bytes{static_cast<Count>(amount)}; }
};

}  // namespace collsim::workloads
