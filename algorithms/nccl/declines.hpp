#pragma once

#include <optional>
#include <string_view>

#include "collsim/core/algorithm.hpp"

// When NVLS and CollNet decline a call. All ranks know each reason alike, so none needs agreement.
namespace collsim::algorithms::nccl {

/// The arguments are as in CallContext.
bool can_reduce_in_nvswitch(std::optional<Primitive> primitive, std::optional<PredefinedOp> op);
bool can_reduce_in_network(std::optional<Primitive> primitive, std::optional<PredefinedOp> op);

/// Why the switches of the rails cannot reduce the call. Empty if they can.
std::string_view find_network_refusal(const Comm& comm);

/// Launches a kernel that uses the NVSwitch and returns no text, or else returns why it cannot.
std::string_view try_launching_nvls(const Comm& comm, Collective collective);

/// Reports that `algorithm` has declined, and serves the call as NCCL then does: with the ring and
/// the protocol Simple.
Task fall_back_to_ring(const Comm& comm, const Invocation& call, std::string_view algorithm,
                       std::string_view reason);

}  // namespace collsim::algorithms::nccl
