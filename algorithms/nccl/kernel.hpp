#pragma once

#include <array>
#include <string_view>

#include "collsim/core/algorithm.hpp"
#include "collsim/core/together.hpp"

namespace collsim::algorithms::nccl {

/// The thread blocks of a kernel that move data, which NCCL calls its channels.
inline constexpr Parameter thread_blocks_parameter{
    .name = "thread_blocks", .default_value = 24, .minimum = 1, .maximum = 64};

/// Runs `make_task(index)` on `branch_count` branches.
template <class MakeTask>
Task run_branches(Comm comm, int branch_count, MakeTask make_task) {
  Branches branches{comm};
  for (int index = 0; index < branch_count; ++index) branches.add(make_task(index));
  co_await branches.run();
}

inline void launch_kernel(const Comm& comm, GpuProtocol protocol, int thread_blocks_per_message,
                          int concurrent_message_count) {
  comm.endpoint().launch_kernel({protocol,
                                 static_cast<std::uint8_t>(std::max(thread_blocks_per_message, 1)),
                                 static_cast<std::uint8_t>(std::max(concurrent_message_count, 1))});
}

template <class Function>
Registration register_kernel(std::string_view name, Function* algorithm, Declaration declaration) {
  declaration.name = name;
  declaration.is_gpu_kernel = true;
  return {algorithm, declaration};
}

/// Binds the first argument of `algorithm`.
template <GpuProtocol protocol, auto algorithm>
struct WithProtocol;

template <GpuProtocol protocol, class... Arguments, Task (*algorithm)(GpuProtocol, Arguments...)>
struct WithProtocol<protocol, algorithm> {
  static Task run(Arguments... arguments) { return algorithm(protocol, arguments...); }
};

/// For LL, LL128 and Simple.
using ProtocolNames = std::array<std::string_view, 3>;

inline constexpr ProtocolNames ring_names{"nccl_ring_ll", "nccl_ring_ll128", "nccl_ring_simple"};

/// Registers `algorithm` with each of the three protocols.
template <auto algorithm>
struct ProtocolRegistrations {
  ProtocolRegistrations(ProtocolNames names, const Declaration& declaration) {
    register_kernel(names[0], WithProtocol<GpuProtocol::ll, algorithm>::run, declaration);
    register_kernel(names[1], WithProtocol<GpuProtocol::ll128, algorithm>::run, declaration);
    register_kernel(names[2], WithProtocol<GpuProtocol::simple, algorithm>::run, declaration);
  }
};

}  // namespace collsim::algorithms::nccl
