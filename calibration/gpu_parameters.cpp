#include "collsim/calibration/gpu_parameters.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/support/unit_text.hpp"

namespace collsim::calibration {
namespace {

using platform::Description;
using platform::GpuProtocolCosts;

/// Machines differ widely in these, which carry over to the protocols that no row uses.
constexpr double shared_prior = 0.02;
/// A protocol's own values rest on the few sizes at which NCCL chooses it.
constexpr double protocol_prior = 0.1;

constexpr std::string_view one_node_sweep =
    "all_reduce_perf on 2, 4 and all GPUs of one node, "
    "from 8 B to 1 GiB";
constexpr std::string_view two_node_sweep = "all_reduce_perf on two nodes, from 8 B to 1 GiB";

GpuProtocolCosts& access_costs(Description& cluster, GpuProtocol protocol) {
  platform::Gpu& gpu = *cluster.gpu;
  if (protocol == GpuProtocol::ll) return gpu.ll;
  if (protocol == GpuProtocol::ll128) return gpu.ll128;
  return protocol == GpuProtocol::nvls ? *gpu.nvls : gpu.simple;
}

// No factor changes a time of zero or an unlimited rate, so those start from a typical value.
void scale_value(Seconds& time, double factor) {
  time = (time > Seconds{} ? time : Seconds{1e-6}) * factor;
}
void scale_value(BytesPerSecond& rate, double factor) {
  rate = (rate != platform::HostCosts::instant ? rate : BytesPerSecond{20e9}) * factor;
}
void scale_value(double& efficiency, double factor) {
  efficiency = std::min(efficiency * factor, 1.0);
}

std::string format_value(Seconds time) { return format_time(time); }
std::string format_value(BytesPerSecond rate) { return format_rate(rate); }
std::string format_value(double efficiency) { return fmt::format("{:.2f}", efficiency); }

/// `access` returns a reference to the value in a Description.
template <class Access>
GpuParameter make_parameter(std::string name, GpuProtocol protocol, bool is_network,
                            Access access) {
  return {std::move(name),
          protocol,
          is_network,
          protocol == GpuProtocol::none ? shared_prior : protocol_prior,
          is_network ? two_node_sweep : one_node_sweep,
          [access](Description& cluster, double factor) { scale_value(access(cluster), factor); },
          [access](Description cluster) { return format_value(access(cluster)); }};
}

/// LL's latency between nodes shows what the adapters and their driver add, and every other
/// protocol pays that too.
void scale_network_latency(Description& cluster, double factor) {
  platform::Gpu& gpu = *cluster.gpu;
  const Seconds previous = gpu.ll.network_latency;
  scale_value(gpu.ll.network_latency, factor);
  for (GpuProtocolCosts* costs : {&gpu.ll128, &gpu.simple, gpu.nvls ? &*gpu.nvls : nullptr}) {
    if (costs == nullptr) continue;
    costs->network_latency =
        std::max(costs->network_latency + gpu.ll.network_latency - previous, Seconds{});
  }
}

}  // namespace

std::vector<GpuParameter> list_gpu_parameters(const platform::Gpu& gpu) {
  using enum GpuProtocol;
  std::vector<GpuParameter> parameters{
      make_parameter("gpu.launch_time", none, false,
                     [](Description& cluster) -> auto& { return cluster.gpu->launch_time; }),
      make_parameter("inner.bandwidth", none, false,
                     [](Description& cluster) -> auto& { return cluster.inner->bandwidth; }),
      make_parameter("bandwidth", none, true,
                     [](Description& cluster) -> auto& { return cluster.link.bandwidth; }),
      make_parameter("gpu.ll.network_latency", none, true, [](Description& cluster) -> auto& {
        return cluster.gpu->ll.network_latency;
      })};
  parameters.back().scale = scale_network_latency;

  for (const auto& [protocol, name] : {std::pair{ll, "ll"}, std::pair{ll128, "ll128"},
                                       std::pair{simple, "simple"}, std::pair{nvls, "nvls"}}) {
    if (protocol == nvls && !gpu.nvls) continue;
    const auto add = [&](std::string_view key, auto member, bool is_network) {
      parameters.push_back(make_parameter(fmt::format("gpu.{}.{}", name, key), protocol, is_network,
                                          [protocol, member](Description& cluster) -> auto& {
                                            return access_costs(cluster, protocol).*member;
                                          }));
    };
    // The shared parameters stand for LL's start and network latency, and Simple's efficiencies.
    if (protocol != ll) add("start_time", &GpuProtocolCosts::start_time, false);
    add("inner_latency", &GpuProtocolCosts::inner_latency, false);
    if (protocol != simple) add("inner_efficiency", &GpuProtocolCosts::inner_efficiency, false);
    if (protocol != nvls) add("thread_block_rate", &GpuProtocolCosts::thread_block_rate, false);
    if (protocol != ll) add("network_latency", &GpuProtocolCosts::network_latency, true);
    if (protocol == ll) add("network_efficiency", &GpuProtocolCosts::network_efficiency, true);
  }
  for (GpuParameter& parameter : parameters) {
    if (parameter.name == "gpu.launch_time") {
      // With one number of GPUs the rows show only the sum of a launch and the hops.
      parameter.prior_weight = 2 * shared_prior;
    } else if (parameter.name.starts_with("gpu.ll.") && parameter.name.ends_with("_latency")) {
      parameter.prior_weight = shared_prior;
    } else {
      continue;
    }
    parameter.is_short_call_latency = true;
  }
  return parameters;
}

}  // namespace collsim::calibration
