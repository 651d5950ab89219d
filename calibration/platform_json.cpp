#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "collsim/calibration/fit.hpp"
#include "collsim/scenarios/read_platform.hpp"

namespace collsim::calibration {
namespace {

using PlatformJson = nlohmann::ordered_json;

std::string to_quantity(Seconds time) { return fmt::format("{:.5g}ns", time.value * 1e9); }
std::string to_quantity(BytesPerSecond rate) { return fmt::format("{:.5g}GB/s", rate.value / 1e9); }

/// Adds the keys that the network and the inner path have in common.
void add_message_costs(PlatformJson& object, const platform::HostCosts& costs,
                       std::span<const platform::ProtocolCost> protocols) {
  object["send_overhead"] = to_quantity(costs.send_overhead);
  object["receive_overhead"] = to_quantity(costs.receive_overhead);
  object["eager_limit"] = costs.eager_limit->value;
  // The fitted delays include the handshake, which a base would otherwise add again.
  object["handshake"] = "0ns";
  PlatformJson& entries = object["protocols"] = PlatformJson::array();
  for (const auto& [from, latency, copy_rate] : protocols) {
    PlatformJson entry{{"from", from.value}, {"latency", to_quantity(latency)}};
    if (copy_rate != platform::HostCosts::instant) entry["copy_rate"] = to_quantity(copy_rate);
    entries.push_back(std::move(entry));
  }
}

void add_host_costs(PlatformJson& file, const platform::Description& cluster) {
  file["message_rate"] = std::llround(*cluster.message_rate);
  file["reduce_rate"] = to_quantity(cluster.costs.reduce_rate);
  file["copy_rate"] = to_quantity(cluster.costs.copy_rate);
  file["page_fault_rate"] = to_quantity(cluster.costs.page_fault_rate);
  add_message_costs(file, cluster.costs, cluster.protocols);

  const platform::InnerPath& inner = *cluster.inner;
  file["inner"] = {{"bandwidth", to_quantity(inner.bandwidth)},
                   {"latency", to_quantity(inner.latency)}};
  if (inner.total_bandwidth) file["inner"]["total_bandwidth"] = to_quantity(*inner.total_bandwidth);
  add_message_costs(file["inner"], inner.override_costs(cluster.costs), inner.protocols);
}

PlatformJson make_protocol_json(const platform::GpuProtocolCosts& costs) {
  const auto round_fraction = [](double fraction) { return std::ceil(fraction * 1e4) / 1e4; };
  PlatformJson object{{"start_time", to_quantity(costs.start_time)},
                      {"inner_latency", to_quantity(costs.inner_latency)},
                      {"network_latency", to_quantity(costs.network_latency)},
                      {"inner_efficiency", round_fraction(costs.inner_efficiency)},
                      {"network_efficiency", round_fraction(costs.network_efficiency)}};
  if (costs.thread_block_rate != platform::HostCosts::instant)
    object["thread_block_rate"] = to_quantity(costs.thread_block_rate);
  return object;
}

void add_gpu_costs(PlatformJson& file, const platform::Description& cluster) {
  const platform::Gpu& gpu = *cluster.gpu;
  file["inner"]["bandwidth"] = to_quantity(cluster.inner->bandwidth);
  file["gpu"] = {{"count", gpu.count},
                 {"launch_time", to_quantity(gpu.launch_time)},
                 {"ll", make_protocol_json(gpu.ll)},
                 {"ll128", make_protocol_json(gpu.ll128)},
                 {"simple", make_protocol_json(gpu.simple)}};
  if (gpu.nvls) file["gpu"]["nvls"] = make_protocol_json(*gpu.nvls);
}

std::string make_comment(const Fit& fit) {
  std::vector<std::string_view> undetermined;
  for (const Estimate& estimate : fit.estimates) {
    if (estimate.basis.empty()) undetermined.push_back(estimate.name);
  }
  std::string comment = "Fitted by collsim calibrate.";
  if (!undetermined.empty())
    comment += fmt::format(" Not determined by the data: {}.", fmt::join(undetermined, ", "));
  return comment;
}

}  // namespace

std::string platform_json(const Fit& fit, const std::string& base) {
  const platform::Description& cluster = fit.platform;
  PlatformJson file{{"comment", make_comment(fit)}};
  if (base.empty()) {
    file["topology"] = "star";
  } else {
    file[scenarios::is_preset(base) ? "preset" : "file"] = base;
    file["size_factors"] = PlatformJson::array();
  }
  file["bandwidth"] = to_quantity(cluster.link.bandwidth);
  file["latency"] = to_quantity(cluster.link.latency);
  file["nics"] = cluster.nics;
  if (fit.has_gpu_costs) {
    add_gpu_costs(file, cluster);
  } else {
    add_host_costs(file, cluster);
  }
  return file.dump(2, ' ', false, PlatformJson::error_handler_t::replace) + '\n';
}

}  // namespace collsim::calibration
