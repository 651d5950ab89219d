#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "collsim/platform/flow_key.hpp"
#include "collsim/platform/node/gpu.hpp"
#include "collsim/platform/node/inner_path.hpp"
#include "collsim/platform/wiring.hpp"

namespace collsim::platform {

struct Description;

/// The links inside the nodes of a platform: each rank's limits, the node's memory and its
/// adapters. Their ids follow those of the wiring, and most are never used.
class NodeModel {
 public:
  /// `cable` is a host's cable in the wiring, with rails and background load applied.
  NodeModel(const Description& description, WiringSize wiring_size, Link cable);

  /// One past the last id.
  LinkId get_link_count() const { return first_rank_link_ + rank_link_kinds * rank_capacity_; }
  Link get_link(LinkId id) const;
  /// The node that has the link, or nothing if it is a rank's.
  std::optional<NodeId> get_link_node(LinkId id) const;
  /// A rank's link has its whole name, such as "rank3.send". For a node's this is the part that
  /// follows the node's name, such as ".memory".
  std::string get_link_label(LinkId id) const;
  bool is_adapter_link(LinkId id) const {
    return id >= first_adapter_link_ && id < first_rank_link_;
  }

  /// The route of a transfer within one node. Valid until the next route is asked for.
  Route route_within_node(const FlowKey& key);
  /// Extends the wiring's route by the adapters at its ends. Valid as long.
  Route add_adapters(const FlowKey& key, const Route& route);

  int get_adapter_count() const { return adapter_count_; }
  int get_adapter(const Device& device) const { return device.local_index % adapter_count_; }
  /// Of one adapter, in each direction.
  BytesPerSecond get_adapter_bandwidth() const { return adapter_bandwidth_; }

  /// The description's, or else a path as fast as a cable, for wirings with no route from a host to
  /// itself.
  const InnerPath& get_inner_path() const { return inner_; }
  const std::optional<Gpu>& get_gpu() const { return gpu_; }

  /// Whether the ranks of the device's node can together exceed its memory bandwidth. If not, the
  /// memory link is left out of their routes, which changes no time and avoids the solver.
  bool can_saturate_memory(const Device& device) const {
    return inner_.total_bandwidth &&
           (inner_.bandwidth + work_bandwidth_) * device.local_count > *inner_.total_bandwidth;
  }

 private:
  enum class NodeLink : std::uint8_t { inner, memory, cable };
  enum class RankLink : std::uint8_t { send, receive, work };
  static constexpr LinkId node_link_kinds = 3;
  static constexpr LinkId rank_link_kinds = 3;

  LinkId get_link_id(NodeId node, NodeLink kind) const;
  LinkId get_link_id(const Device& device, RankLink kind) const;
  LinkId get_adapter_link_id(const Device& device, bool is_incoming) const;

  InnerPath inner_;
  std::optional<Gpu> gpu_;
  /// The memory traffic of a rank that copies or reduces at its full rate.
  BytesPerSecond work_bandwidth_;
  NodeId host_count_;
  int adapter_count_;
  BytesPerSecond cable_bandwidth_;
  BytesPerSecond adapter_bandwidth_;

  LinkId first_node_link_;
  LinkId first_adapter_link_;
  LinkId first_rank_link_;
  LinkId rank_capacity_;

  std::vector<LinkId> route_links_;
};

}  // namespace collsim::platform
