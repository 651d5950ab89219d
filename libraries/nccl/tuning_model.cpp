#include "collsim/libraries/nccl/tuning_model.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "collsim/support/spelling.hpp"

// The constants are those of NCCL 2.32. Times are in microseconds, and rates in GB/s.
namespace collsim::libraries::nccl {
namespace {

/// By protocol, or for one, two and more nodes.
using Triple = std::array<double, 3>;

struct Latencies {
  Triple base;
  Triple nvlink;
  Triple network;
};

constexpr Latencies tree_latencies{{6.8, 14, 8.4}, {0.6, 1.25, 4}, {5, 8.5, 14}};
constexpr Latencies ring_latencies{{6.6, 14, 8.4}, {0.6, 1.9, 3.4}, {2.7, 4, 14}};
/// NCCL counts an NVLink of 25 GB/s as about 20.
constexpr double nvlink_planning_fraction = 0.8;
constexpr double nvls_latency = 25;
constexpr double nvls_network_latency = 18;
constexpr double nvls_tree_network_latency = 20.9;

/// The first is a limit for all paths together, and the others are for each.
struct RateLimits {
  Triple ll;
  double ring_ll128;
  Triple tree_ll128;
  Triple tree;
  Triple nvls_tree;
  double nvls_efficiency;
  int nvlink_path_count;
};

constexpr std::array<RateLimits, 4> rate_limits{{
    {{39, 39, 20.4}, 20, {20, 20, 20}, {26.5, 18.5, 10}, {}, 0, 6},
    {{87.7, 22.5, 19}, 20, {20, 20, 20}, {24, 23.6, 17.8}, {}, 0, 12},
    {{141, 45, 35}, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}, 0.85, 12},
    {{282.4, 90, 70}, 40, {55.6, 36.7, 20}, {70, 42.8, 24}, {0, 96, 80}, 0.74, 16},
}};

/// In tenths, by protocol, for sizes that double from 64 B.
constexpr std::array<std::array<int, 23>, 3> tree_corrections{{
    {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
    {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
    {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
}};

int floor_log2(Count value) { return std::bit_width(static_cast<std::uint64_t>(value)) - 1; }

std::size_t get_architecture_index(const Job& job) {
  return index_of_name("architecture", job.platform.gpu->architecture, platform::gpu_architectures);
}

struct Cost {
  double latency;
  double bandwidth;
};

class CostModel {
 public:
  CostModel(const Job& job, Protocol protocol)
      : job_{job},
        protocol_{protocol},
        architecture_{get_architecture_index(job)},
        limits_{rate_limits.at(architecture_)},
        scale_index_{std::min(job.node_count - 1, 2)},
        nvlink_rate_{nvlink_planning_fraction * job.platform.inner->bandwidth.value / 1e9},
        path_count_{job.get_path_count()},
        path_rate_{nvlink_rate_ / path_count_} {
    if (spans_nodes()) path_rate_ = std::min(path_rate_, job.platform.link.bandwidth.value / 1e9);
  }

  Cost compute_ring_cost() const {
    const int rank_count = job_.rank_count;
    double bus = path_count_ * path_rate_;
    if (protocol_ == Protocol::ll) bus = std::min(get_ll_limit(), bus / 2);
    if (protocol_ == Protocol::ll128) bus = std::min(0.92 * bus, path_count_ * limits_.ring_ll128);

    double hop = pick(ring_latencies.nvlink);
    const double network_hop =
        pick(job_.get_ranks_per_node() == 1 ? tree_latencies.network : ring_latencies.network);
    const double base = pick(ring_latencies.base);
    if (has_root(job_.collective)) return {base + (spans_nodes() ? network_hop : hop), bus};

    if (spans_nodes()) hop = std::max(hop, protocol_ == Protocol::simple ? 3.0 : 1.0);
    const int lap_count = is_allreduce() ? 2 : 1;
    double latency = base + lap_count * ((rank_count - job_.node_count) * hop +
                                         (job_.node_count - 1) * network_hop);
    if (protocol_ == Protocol::simple && is_allreduce() && spans_nodes() &&
        job_.size.value >= Count{128} * path_count_ * rank_count) {
      latency *= architecture_ < ampere_index ? 1.9 : 1.4;
    }
    return {latency, bus * rank_count / (lap_count * (rank_count - 1))};
  }

  Cost compute_tree_cost() const {
    double bus = std::min(0.92 * path_rate_, limits_.tree[scale_index_]) * path_count_;
    if (protocol_ == Protocol::ll) bus = std::min(bus / 3.8, get_ll_limit());
    if (protocol_ == Protocol::ll128) {
      bus = std::min(bus * (spans_nodes() ? 120.0 / 128 : 7.0 / 9),
                     path_count_ * limits_.tree_ll128[scale_index_]);
    }
    return {pick(tree_latencies.base) +
                2 * ((job_.get_ranks_per_node() - 1) * pick(tree_latencies.nvlink) +
                     floor_log2(job_.node_count) * pick(tree_latencies.network)),
            bus / 2 * get_tree_correction()};
  }

  Cost compute_nvls_cost(bool is_tree) const {
    const double head_count = job_.get_ranks_per_node();
    const double peer_fraction = (head_count - 1) / head_count;
    // The search for NVLS finds 8 x 40 GB/s where that for rings finds 12 x 30.
    double head_rate = nvlink_rate_ * 8 / 9 / head_count * limits_.nvls_efficiency * peer_fraction *
                       (is_allreduce() ? 2 : peer_fraction);
    if (spans_nodes()) {
      const double rail_rate = is_tree ? std::min(path_rate_ * (job_.node_count == 2 ? 2 : 1),
                                                  limits_.nvls_tree[scale_index_])
                                       : path_rate_;
      head_rate = std::min(head_rate, rail_rate * path_count_ / head_count);
    }
    double bandwidth = head_rate * head_count;
    if (is_allreduce()) bandwidth *= job_.rank_count / (2.0 * (job_.rank_count - 1));
    if (!is_tree) return {nvls_latency + (spans_nodes() ? nvls_network_latency : 0), bandwidth};
    if (architecture_ == blackwell_index) bandwidth *= get_tree_correction();
    return {nvls_latency + 2 * nvls_tree_network_latency * floor_log2(job_.node_count), bandwidth};
  }

  Cost compute_collnet_cost(bool is_direct) const {
    const int gpu_count = job_.get_ranks_per_node();
    const double bandwidth = path_count_ * path_rate_ / 2;
    if (!is_direct) return {2 * (gpu_count - 1) * 2.8 + 30, bandwidth};
    const double gpus_per_head = 1.0 * gpu_count / path_count_;
    return {2 * (std::min(1, gpu_count - 1) * 3.7 + 0.4 * (gpu_count - 1)) + 31,
            bandwidth / ((gpus_per_head + 1) / 2) * (architecture_ > ampere_index ? 0.85 : 1)};
  }

  Cost compute_pat_cost() const {
    return {8 + floor_log2(job_.node_count) * 14 / 3.5 + 2.8 * job_.rank_count,
            0.75 * path_count_ * path_rate_};
  }

 private:
  static constexpr std::size_t ampere_index = 1;
  static constexpr std::size_t blackwell_index = 3;

  bool spans_nodes() const { return job_.node_count > 1; }
  bool is_allreduce() const { return job_.collective == Collective::allreduce; }
  double pick(const Triple& by_protocol) const {
    return by_protocol[std::to_underlying(protocol_)];
  }

  /// Among nodes the limit goes by the CPU, which is taken to be AMD's under Ampere GPUs only.
  double get_ll_limit() const {
    constexpr Triple other_cpu_limits{0, 39, 20.4};
    return (spans_nodes() && architecture_ != ampere_index ? other_cpu_limits
                                                           : limits_.ll)[scale_index_];
  }

  double get_tree_correction() const {
    const auto& tenths = tree_corrections[std::to_underlying(protocol_)];
    const int index = floor_log2(job_.size.value / 64);
    return index >= 0 && index < std::ssize(tenths) ? tenths[index] / 10.0 : 1;
  }

  const Job& job_;
  Protocol protocol_;
  std::size_t architecture_;
  const RateLimits& limits_;
  int scale_index_;
  double nvlink_rate_;
  int path_count_;
  double path_rate_;
};

std::optional<Cost> compute_cost(const Job& job, Choice choice) {
  const CostModel model{job, choice.protocol};
  const bool is_allreduce = job.collective == Collective::allreduce;
  if (choice.pattern == Pattern::ring) return model.compute_ring_cost();
  if (choice.pattern == Pattern::tree && is_allreduce) return model.compute_tree_cost();
  if (choice.protocol != Protocol::simple || has_root(job.collective)) return std::nullopt;
  if (choice.pattern == Pattern::pat && !is_allreduce && job.get_ranks_per_node() == 1)
    return model.compute_pat_cost();
  if (choice.pattern == Pattern::nvls && (job.node_count == 1 || is_allreduce))
    return model.compute_nvls_cost(false);
  if (job.node_count == 1 || !is_allreduce) return std::nullopt;
  if (choice.pattern == Pattern::nvls_tree) return model.compute_nvls_cost(true);
  if (choice.pattern == Pattern::collnet_chain) return model.compute_collnet_cost(false);
  constexpr int max_direct_gpu_count = 8;
  if (choice.pattern == Pattern::collnet_direct && job.get_ranks_per_node() <= max_direct_gpu_count)
    return model.compute_collnet_cost(true);
  return std::nullopt;
}

}  // namespace

int Job::get_path_count() const {
  return node_count == 1 ? rate_limits.at(get_architecture_index(*this)).nvlink_path_count
                         : std::min(platform.nics, get_ranks_per_node());
}

std::optional<Seconds> estimate_time(const Job& job, Choice choice) {
  return compute_cost(job, choice).transform([&](Cost cost) {
    return Seconds{cost.latency * 1e-6} + job.size / BytesPerSecond{cost.bandwidth * 1e9};
  });
}

}  // namespace collsim::libraries::nccl
