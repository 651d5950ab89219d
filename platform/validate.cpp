#include "collsim/platform/validate.hpp"

#include <string_view>

#include <fmt/format.h>

#include "collsim/platform/require.hpp"

namespace collsim::platform {
namespace {

constexpr int max_streams = 1 << 20;

void check_links(const Description& description) {
  if (std::holds_alternative<XmlFile>(description.topology)) {
    constexpr std::string_view problem = "an XML file brings its own links; set this in the file";
    require(description.link.bandwidth.value == 0, "/bandwidth", problem);
    require(description.link.latency.value == 0, "/latency", problem);
    require(description.rails == 1, "/rails", problem);
    require(!description.inner, "/inner", problem);
    require(description.nics == 1, "/nics", problem);
    require(!description.message_rate, "/message_rate", problem);
    require(description.routing.policy == Routing::Policy::static_routes, "/routing",
            "an XML file brings its own routes; remove this key");
    return;
  }
  require_rate(description.link.bandwidth, "/bandwidth");
  require_time(description.link.latency, "/latency");
  require_count(description.rails, "/rails");
  constexpr int max_nics = 128;
  require(description.nics >= 1 && description.nics <= max_nics, "/nics",
          fmt::format("must be from 1 to {}, not {}", max_nics, description.nics));
  constexpr Count max_adapters = Count{1} << 26;
  require(Count{description.nics} * host_count(description).value_or(0) <= max_adapters, "/nics",
          fmt::format("makes more than the limit of {} adapters", max_adapters));
  require(description.message_rate.value_or(1) >= 1, "/message_rate",
          "must be at least 1 message per second, such as 200e6");
}

/// `prefix` is the JSON pointer of the object that has the keys.
void check_protocols(Seconds handshake, const std::vector<ProtocolCost>& protocols,
                     const std::string& prefix) {
  require_time(handshake, prefix + "/handshake");
  for (std::size_t i = 0; i < protocols.size(); ++i) {
    const auto key = fmt::format("{}/protocols/{}", prefix, i);
    require(protocols[i].from > (i == 0 ? Bytes{-1} : protocols[i - 1].from), key + "/from",
            "sizes must rise from one entry to the next, from 0 or more");
    require_time(protocols[i].latency, key + "/latency");
    if (protocols[i].copy_rate != HostCosts::instant)
      require_rate(protocols[i].copy_rate, key + "/copy_rate");
  }
}

void check_inner_path(const InnerPath& inner) {
  require_rate(inner.bandwidth, "/inner/bandwidth");
  require_time(inner.latency, "/inner/latency");
  if (inner.total_bandwidth) require_rate(*inner.total_bandwidth, "/inner/total_bandwidth");
  require_time(inner.send_overhead.value_or(Seconds{}), "/inner/send_overhead");
  require_time(inner.receive_overhead.value_or(Seconds{}), "/inner/receive_overhead");
  require(inner.eager_limit.value_or(Bytes{}) >= Bytes{}, "/inner/eager_limit",
          "must not be negative");
  check_protocols(inner.handshake, inner.protocols, "/inner");
}

void check_routing(const Routing& routing) {
  constexpr int max_queue_pairs = 128;
  require(routing.queue_pairs >= 1 && routing.queue_pairs <= max_queue_pairs,
          "/routing/queue_pairs", fmt::format("must be from 1 to {}", max_queue_pairs));
}

void check_size_factors(const std::vector<SizeFactor>& factors) {
  const auto is_factor = [](double factor) { return factor >= 1e-6 && factor <= 1e6; };
  constexpr std::string_view no_factor = "must be a factor from 1e-6 to 1e6; 1 changes nothing";
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const auto key = fmt::format("/size_factors/{}", i);
    require(factors[i].from > (i == 0 ? Bytes{-1} : factors[i - 1].from), key + "/from",
            "sizes must rise from one entry to the next, from 0 or more");
    require(is_factor(factors[i].latency), key + "/latency", no_factor);
    require(is_factor(factors[i].bandwidth), key + "/bandwidth", no_factor);
  }
}

void check_costs(const HostCosts& costs) {
  require_time(costs.send_overhead, "/send_overhead");
  require_time(costs.receive_overhead, "/receive_overhead");
  require(costs.eager_limit.value_or(Bytes{}) >= Bytes{}, "/eager_limit", "must not be negative");
  if (costs.reduce_rate != HostCosts::instant) require_rate(costs.reduce_rate, "/reduce_rate");
  if (costs.copy_rate != HostCosts::instant) require_rate(costs.copy_rate, "/copy_rate");
  if (costs.page_fault_rate != HostCosts::instant)
    require_rate(costs.page_fault_rate, "/page_fault_rate");
  require(costs.header >= Bytes{} && costs.header <= gibibytes(1), "/header_bytes",
          "must be from 0 to 1 GiB");
}

void check_sharp(const Description& description) {
  if (!description.sharp) return;
  const Sharp& sharp = *description.sharp;
  require(has_switches(description.topology), "/sharp",
          "this topology has no switches that can reduce; remove it");
  require(sharp.payload >= Bytes{16}, "/sharp/payload",
          "must be at least 16 B, to hold any element");
  require(sharp.window >= 1, "/sharp/window", "must be at least 1");
  require(sharp.groups >= 0, "/sharp/groups", "must not be negative");
  require_time(sharp.operation_time, "/sharp/operation_time");
  require_time(sharp.switch_time, "/sharp/switch_time");
  if (sharp.fold_rate.value_or(HostCosts::instant) != HostCosts::instant)
    require_rate(*sharp.fold_rate, "/sharp/fold_rate");
  require(sharp.streaming_efficiency >= 1e-3 && sharp.streaming_efficiency <= 1,
          "/sharp/streaming_efficiency", "must be a fraction of the link's bandwidth, up to 1");
}

void require_speed(double speed, const std::string& key) {
  require(speed == 0 || (speed >= 1e-9 && speed <= 1), key,
          "must be a fraction of full speed, from 0 (failed) to 1");
}

void check_disturbances(const Description& description) {
  for (std::size_t i = 0; i < description.slow_links.size(); ++i) {
    require_speed(description.slow_links[i].speed, fmt::format("/slow_links/{}/speed", i));
  }
  for (std::size_t i = 0; i < description.slow_hosts.size(); ++i) {
    require_speed(description.slow_hosts[i].speed, fmt::format("/slow_hosts/{}/speed", i));
  }
  const Background& background = description.background;
  require(background.load >= 0 && background.load < 1, "/background/load",
          "must be a fraction of the bandwidth, from 0 to below 1");
  require(background.random_streams >= 0 && background.random_streams <= max_streams,
          "/background/random_streams", fmt::format("must be from 0 to {}", max_streams));
}

}  // namespace

void require_host(NodeId host, NodeId hosts, const std::string& key) {
  if (host >= 0 && host < hosts) return;
  throw KeyError{
      key, fmt::format("there is no host {}; they are numbered from 0 to {}", host, hosts - 1)};
}

void validate_hosts(const Description& description, NodeId hosts) {
  for (std::size_t i = 0; i < description.slow_hosts.size(); ++i) {
    require_host(description.slow_hosts[i].host, hosts, fmt::format("/slow_hosts/{}/host", i));
  }
  const Background& background = description.background;
  for (std::size_t i = 0; i < background.streams.size(); ++i) {
    require_host(background.streams[i].from, hosts, fmt::format("/background/streams/{}/from", i));
    require_host(background.streams[i].to, hosts, fmt::format("/background/streams/{}/to", i));
  }
  require(background.random_streams == 0 || hosts > 1, "/background/random_streams",
          "a stream needs two hosts, and the platform has one");
}

void validate(const Description& description) {
  validate_topology(description.topology);
  check_links(description);
  check_routing(description.routing);
  if (description.inner) check_inner_path(*description.inner);
  check_protocols(description.handshake, description.protocols, "");
  check_size_factors(description.size_factors);
  check_costs(description.costs);
  check_disturbances(description);
  check_sharp(description);
  if (description.gpu) {
    if (!description.inner) throw KeyError{"/gpu", R"(needs "inner", which describes NVLink)"};
    description.gpu->validate();
  }
  if (const auto hosts = host_count(description)) validate_hosts(description, *hosts);
}

}  // namespace collsim::platform
