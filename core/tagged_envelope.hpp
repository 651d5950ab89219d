#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "collsim/core/group.hpp"

namespace collsim {

/// What a transfer needs in order to match as MPI's messages do: by communicator and tag, with
/// wildcards, and with a receive that may be longer than its message. It must outlive the transfer.
struct TaggedEnvelope {
  std::uint32_t context = 0;  ///< Identifies the communicator within the call.
  /// On a receive, the executor sets `tag`, `source`, `size` and `attachment` from the message.
  int tag = 0;
  EndpointId source = 0;
  bool has_any_tag = false;
  bool has_any_source = false;
  /// If not 0, the simulator collects the possible senders of a wildcard receive, and draws one.
  std::uint64_t choice_seed = 0;
  Bytes size;  ///< Of the message, or the capacity of a receive that is not yet matched.
  /// For the MPI executor: the bytes to transfer, in place of the slice's.
  std::byte* address = nullptr;
  /// For the simulator, which moves no bytes: it is passed from the send to the receive.
  std::shared_ptr<const void> attachment;
};

}  // namespace collsim
