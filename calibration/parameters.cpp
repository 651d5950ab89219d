#include "collsim/calibration/parameters.hpp"

#include <algorithm>

#include "collsim/platform/fabric.hpp"

namespace collsim::calibration {
namespace {

/// The first guess of a GPU's copy and reduce rates, where its base has none.
constexpr double gpu_memory_rate = 2e12;

/// A path's values as a platform states them.
struct PathCosts {
  Seconds overhead;
  Seconds latency;
  std::vector<platform::ProtocolCost> protocols;
};

platform::ProtocolCost make_protocol_cost(Bytes from, Line delay) {
  // A slope below this adds less than a microsecond to a gigabyte.
  constexpr double min_slope = 1e-15;
  return {from, Seconds{std::max(delay.intercept, 0.0)},
          delay.slope > min_slope ? BytesPerSecond{1 / delay.slope} : platform::HostCosts::instant};
}

/// Whatever a ping-pong takes beyond overheads, latency and the wire is a protocol's delay.
PathCosts convert_measured_protocols(const PathParameters& path) {
  const double shortest = path.protocols.front().time.intercept;
  // The time includes both overheads, which must leave some for the latency.
  const double overhead = std::min(path.overhead, 0.45 * shortest);
  PathCosts costs{Seconds{overhead}, Seconds{shortest - 2 * overhead}};
  for (const auto& [from, time] : path.protocols) {
    costs.protocols.push_back(
        make_protocol_cost(from, {time.intercept - shortest, time.slope - 1 / path.bandwidth}));
  }
  return costs;
}

/// Interpolates the smooth delay linearly between sizes that are a factor of four apart.
PathCosts convert_protocol_curve(const PathParameters& path) {
  constexpr Count last_size = mebibytes(4).value;
  const auto get_delay = [&path](Count size) {
    const auto bytes = static_cast<double>(size);
    return path.protocol_time * bytes / (bytes + path.protocol_size);
  };
  PathCosts costs{Seconds{path.overhead}, Seconds{path.latency}};
  for (Count from = 0, until = 256; from < last_size; from = until, until *= 4) {
    const double slope = (get_delay(until) - get_delay(from)) / static_cast<double>(until - from);
    costs.protocols.push_back(make_protocol_cost(
        Bytes{from}, {get_delay(from) - slope * static_cast<double>(from), slope}));
  }
  costs.protocols.push_back(make_protocol_cost(Bytes{last_size}, {get_delay(last_size), 0}));
  return costs;
}

PathCosts convert_path(const PathParameters& path) {
  return path.protocols.empty() ? convert_protocol_curve(path) : convert_measured_protocols(path);
}

/// Gives all cables the values with which the route from host 0 to host 1 has these.
void scale_links(platform::Description& cluster, Seconds latency, double bandwidth) {
  cluster.link = {BytesPerSecond{1}, Seconds{1}};
  platform::Fabric fabric{cluster};
  const platform::Route unit = fabric.route(0, 1);
  cluster.link = {BytesPerSecond{bandwidth / unit.bandwidth.value},
                  Seconds{latency.value / unit.latency.value}};
}

void adopt_value(double& guess, BytesPerSecond given) {
  if (given != platform::HostCosts::instant) guess = given.value;
}

void adopt_value(double& guess, Seconds given) {
  if (given > Seconds{}) guess = given.value;
}

/// Takes the delay of a mid-sized rendezvous message as the limit of the smooth curve.
void adopt_protocols(PathParameters& guess, Seconds handshake,
                     std::span<const platform::ProtocolCost> protocols) {
  adopt_value(guess.protocol_time,
              handshake + platform::get_protocol_delay(protocols, kibibytes(64)));
}

}  // namespace

platform::Description plain_star(int hosts) {
  return {platform::Star{hosts}, {BytesPerSecond{12.5e9}, Seconds{500e-9}}};
}

Parameters::Parameters(platform::Description start) : base{std::move(start)}, nics{base.nics} {
  platform::Fabric fabric{base};
  const platform::Route route = fabric.route(0, 1);
  adopt_value(network.latency, route.latency);
  adopt_value(network.bandwidth, route.bandwidth);
  adopt_value(network.overhead, base.costs.send_overhead);
  adopt_protocols(network, base.handshake, base.protocols);
  network.eager_limit = base.costs.eager_limit.value_or(network.eager_limit);
  if (base.gpu) reduce_rate = copy_rate = gpu_memory_rate;
  adopt_value(reduce_rate, base.costs.reduce_rate);
  adopt_value(copy_rate, base.costs.copy_rate);
  adopt_value(page_fault_rate, base.costs.page_fault_rate);
  message_rate = base.message_rate.value_or(message_rate);
  if (!base.inner) return;
  const platform::HostCosts inner_costs = base.inner->override_costs(base.costs);
  adopt_value(inner.latency, base.inner->latency);
  adopt_value(inner.bandwidth, base.inner->bandwidth);
  adopt_value(inner.overhead, inner_costs.send_overhead);
  adopt_protocols(inner, base.inner->handshake, base.inner->protocols);
  inner.eager_limit = inner_costs.eager_limit.value_or(inner.eager_limit);
  if (base.inner->total_bandwidth) total_bandwidth = base.inner->total_bandwidth->value;
}

platform::Description Parameters::platform() const {
  platform::Description cluster = base;
  cluster.size_factors.clear();
  cluster.nics = nics;
  cluster.message_rate = message_rate;

  PathCosts between_nodes = convert_path(network);
  cluster.handshake = {};
  cluster.protocols = std::move(between_nodes.protocols);
  cluster.costs.send_overhead = cluster.costs.receive_overhead = between_nodes.overhead;
  cluster.costs.eager_limit = network.eager_limit;
  cluster.costs.reduce_rate = BytesPerSecond{reduce_rate};
  cluster.costs.copy_rate = BytesPerSecond{copy_rate};
  cluster.costs.page_fault_rate = BytesPerSecond{page_fault_rate};

  PathCosts within_node = convert_path(inner);
  platform::InnerPath path = base.inner.value_or(platform::InnerPath{});
  path.bandwidth = BytesPerSecond{inner.bandwidth};
  path.latency = within_node.latency;
  // One rank alone never saturates the memory: its own rates were measured through it.
  const double one_rank_traffic =
      inner.bandwidth + std::max(copy_rate, reduce_rate * platform::HostCosts::reduction_traffic);
  // Each GPU has its own memory.
  if (!base.gpu || path.total_bandwidth)
    path.total_bandwidth = BytesPerSecond{std::max(total_bandwidth, 1.01 * one_rank_traffic)};
  path.send_overhead = path.receive_overhead = within_node.overhead;
  path.eager_limit = inner.eager_limit;
  path.handshake = {};
  path.protocols = std::move(within_node.protocols);
  cluster.inner = std::move(path);

  scale_links(cluster, between_nodes.latency, network.bandwidth);
  return cluster;
}

}  // namespace collsim::calibration
