#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collsim/platform/node.hpp"

namespace collsim {
enum class GpuProtocol : std::uint8_t;
}

namespace collsim::platform {

/// The core or GPU on which a rank runs. With only a `node`, it is the node or switch as a whole,
/// which has no per-rank limits.
struct Device {
  static constexpr int no_rank = -1;

  NodeId node = 0;
  /// Unique among all processes of a simulation.
  int rank = no_rank;
  /// Its index among the `local_count` ranks of its node.
  int local_index = 0;
  int local_count = 1;

  bool operator==(const Device&) const = default;
};

/// A device for each process of a simulation, given its host.
std::vector<Device> assign_devices(std::span<const NodeId> hosts);

enum class Protocol : std::uint8_t {
  eager,
  /// Pays the handshake.
  rendezvous,
  /// No message: the memory traffic of the source's copies and reductions.
  memory,
};

/// What decides a transfer's route and its protocol costs.
struct FlowKey {
  Device source;
  Device destination;
  /// Distinguishes concurrent connections between two devices, which may take different routes.
  std::uint16_t channel = 0;
  Protocol protocol = Protocol::eager;
  /// Replaces `protocol` if a GPU kernel sends the message. Only on a platform with GPUs.
  GpuProtocol gpu_protocol{};
  /// Which of its connection's paths it takes.
  std::uint16_t path = 0;
  /// As in the sender's GpuKernel.
  std::uint8_t thread_block_count = 0;
  std::uint8_t concurrent_message_count = 1;

  bool is_within_node() const { return source.node == destination.node; }
};

/// An eager transfer between two nodes as a whole.
constexpr FlowKey make_flow_key(NodeId from, NodeId to) { return {{from}, {to}}; }

}  // namespace collsim::platform
