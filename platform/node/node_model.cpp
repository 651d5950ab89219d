#include "collsim/platform/node/node_model.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "collsim/platform/description.hpp"
#include "collsim/support/error.hpp"

namespace collsim::platform {
namespace {

/// Every link id costs address space in the network models, so ranks get only as many as a job
/// on this platform plausibly has.
LinkId compute_rank_capacity(NodeId host_count) {
  constexpr Count ranks_per_host = 256;
  return static_cast<LinkId>(
      std::clamp(host_count * ranks_per_host, Count{1} << 18, Count{max_hosts}));
}

}  // namespace

NodeModel::NodeModel(const Description& description, WiringSize wiring_size, Link cable)
    : inner_{description.inner.value_or(InnerPath{cable.bandwidth, cable.latency})},
      gpu_{description.gpu},
      work_bandwidth_{std::max(description.costs.copy_rate,
                               description.costs.reduce_rate * HostCosts::reduction_traffic)},
      host_count_{wiring_size.hosts},
      adapter_count_{description.nics},
      cable_bandwidth_{cable.bandwidth},
      adapter_bandwidth_{cable.bandwidth * count_host_cables(description.topology)},
      first_node_link_{wiring_size.links},
      first_adapter_link_{first_node_link_ +
                          node_link_kinds * static_cast<LinkId>(wiring_size.endpoints)},
      first_rank_link_{
          first_adapter_link_ +
          static_cast<LinkId>(adapter_count_ > 1 ? 2 * adapter_count_ * host_count_ : 0)},
      rank_capacity_{compute_rank_capacity(host_count_)} {
  if (std::holds_alternative<XmlFile>(description.topology)) inner_.is_fat_pipe = true;
}

LinkId NodeModel::get_link_id(NodeId node, NodeLink kind) const {
  return first_node_link_ + node_link_kinds * static_cast<LinkId>(node) + std::to_underlying(kind);
}

LinkId NodeModel::get_link_id(const Device& device, RankLink kind) const {
  const auto rank = static_cast<LinkId>(device.rank);
  if (rank >= rank_capacity_) [[unlikely]] {
    throw InputError{fmt::format("rank {} exceeds the limit of {} ranks for a platform of {} hosts",
                                 rank, rank_capacity_, host_count_)};
  }
  return first_rank_link_ + rank_link_kinds * rank + std::to_underlying(kind);
}

LinkId NodeModel::get_adapter_link_id(const Device& device, bool is_incoming) const {
  const auto adapter = static_cast<LinkId>(device.node * adapter_count_ + get_adapter(device));
  return first_adapter_link_ + 2 * adapter + (is_incoming ? 1 : 0);
}

Link NodeModel::get_link(LinkId id) const {
  if (id >= first_rank_link_) {
    const auto kind = static_cast<RankLink>((id - first_rank_link_) % rank_link_kinds);
    return {kind == RankLink::work ? work_bandwidth_ : inner_.bandwidth,
            kind == RankLink::send ? inner_.latency : Seconds{}};
  }
  if (is_adapter_link(id)) return {adapter_bandwidth_};
  switch (static_cast<NodeLink>((id - first_node_link_) % node_link_kinds)) {
    case NodeLink::inner:
      return {inner_.bandwidth, inner_.latency, inner_.shared};
    case NodeLink::memory:
      return {inner_.total_bandwidth.value_or(HostCosts::instant)};
    case NodeLink::cable:
      return {cable_bandwidth_, Seconds{}, false};
  }
  std::unreachable();
}

std::optional<NodeId> NodeModel::get_link_node(LinkId id) const {
  if (id >= first_rank_link_) return std::nullopt;
  if (!is_adapter_link(id)) return static_cast<NodeId>((id - first_node_link_) / node_link_kinds);
  return static_cast<NodeId>((id - first_adapter_link_) / 2) / adapter_count_;
}

std::string NodeModel::get_link_label(LinkId id) const {
  if (id >= first_rank_link_) {
    constexpr std::array kinds{"send", "receive", "work"};
    const LinkId index = id - first_rank_link_;
    return fmt::format("rank{}.{}", index / rank_link_kinds, kinds.at(index % rank_link_kinds));
  }
  if (is_adapter_link(id)) {
    const auto index = static_cast<int>(id - first_adapter_link_);
    return fmt::format(".nic{}.{}", index / 2 % adapter_count_,
                       index % 2 == 0 ? "send" : "receive");
  }
  constexpr std::array kinds{".inner", ".memory", ".cable"};
  return kinds.at((id - first_node_link_) % node_link_kinds);
}

Route NodeModel::route_within_node(const FlowKey& key) {
  const Device& source = key.source;
  route_links_.clear();
  BytesPerSecond rate = key.protocol == Protocol::memory ? work_bandwidth_ : inner_.bandwidth;
  if (can_saturate_memory(source)) {
    route_links_.push_back(get_link_id(source.node, NodeLink::memory));
    rate = std::min(rate, *inner_.total_bandwidth);
  }
  std::size_t fat_pipe_count = 0;
  if (key.protocol == Protocol::memory) {
    if (work_bandwidth_ != HostCosts::instant)
      route_links_.push_back(get_link_id(source, RankLink::work));
  } else if (inner_.shared || inner_.is_fat_pipe ||
             (key.gpu_protocol == GpuProtocol{} &&
              (source.rank == Device::no_rank || key.destination.rank == Device::no_rank))) {
    route_links_.push_back(get_link_id(source.node, NodeLink::inner));
    fat_pipe_count = inner_.shared ? 0 : 1;
  } else {
    // The NVSwitch has no rank, and no limit but the links of its GPUs.
    if (source.rank != Device::no_rank) route_links_.push_back(get_link_id(source, RankLink::send));
    if (key.destination.rank != Device::no_rank)
      route_links_.push_back(get_link_id(key.destination, RankLink::receive));
  }
  return {route_links_, route_links_.size() - fat_pipe_count, inner_.latency, rate};
}

Route NodeModel::add_adapters(const FlowKey& key, const Route& route) {
  if (std::min(key.source.node, key.destination.node) >= host_count_) return route;
  route_links_.clear();
  if (key.source.node < host_count_) route_links_.push_back(get_adapter_link_id(key.source, false));
  route_links_.append_range(route.shared_links());
  if (key.destination.node < host_count_)
    route_links_.push_back(get_adapter_link_id(key.destination, true));
  Route extended = route;
  extended.shared_count = route_links_.size();
  route_links_.append_range(route.fat_pipes());
  // An adapter with several cables sends each message over one of them.
  if (adapter_bandwidth_ != cable_bandwidth_)
    route_links_.push_back(get_link_id(key.source.node, NodeLink::cable));
  extended.links = route_links_;
  extended.bandwidth = std::min(route.bandwidth, cable_bandwidth_);
  return extended;
}

}  // namespace collsim::platform
