#include "collsim/platform/placement.hpp"

#include <numeric>
#include <unordered_map>
#include <utility>

#include <boost/random/mersenne_twister.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <fmt/format.h>

#include "collsim/platform/fabric.hpp"
#include "collsim/platform/validate.hpp"

namespace collsim::platform {
namespace {

/// The hosts that the job fills, in order; at least `needed` of them.
std::vector<NodeId> chosen_hosts(const Placement& placement, NodeId needed, NodeId host_count) {
  if (placement.policy == Placement::Policy::list) {
    for (const NodeId host : placement.hosts) require_host(host, host_count, "/placement");
    return placement.hosts;
  }
  const bool random = placement.policy == Placement::Policy::random;
  std::vector<NodeId> hosts(random ? host_count : needed);
  std::ranges::iota(hosts, 0);
  if (random) {
    // Unlike std::shuffle, Boost's distribution draws the same with every standard library.
    boost::random::mt19937_64 engine{placement.seed};
    for (NodeId i = 0; i < needed; ++i) {
      std::swap(hosts[i],
                hosts[boost::random::uniform_int_distribution{i, host_count - 1}(engine)]);
    }
  }
  return hosts;
}

}  // namespace

Placement number_hosts(Placement placement, const Fabric& fabric) {
  if (placement.names.empty()) return placement;
  std::vector<std::string> host_names(fabric.host_count());
  for (NodeId host = 0; host < fabric.host_count(); ++host)
    host_names[host] = fabric.node_name(host);
  return number_hosts(std::move(placement), host_names);
}

Placement number_hosts(Placement placement, const std::vector<std::string>& host_names) {
  if (placement.names.empty()) return placement;
  std::unordered_map<std::string_view, NodeId> numbers;
  for (NodeId host = 0; host < std::ssize(host_names); ++host) numbers[host_names[host]] = host;
  for (NodeId& host : placement.hosts) {
    const std::string& name = placement.names[host];
    // Batch systems often write fully qualified names.
    const auto found = numbers.find(numbers.contains(name) ? name : name.substr(0, name.find('.')));
    if (found == numbers.end()) {
      throw KeyError{"/placement",
                     fmt::format(R"(there is no host "{:.200}"; the platform's first is "{}")",
                                 placement.names[host], host_names.front())};
    }
    host = found->second;
  }
  placement.names.clear();
  return placement;
}

std::vector<NodeId> place(const Placement& placement, Rank ranks, NodeId host_count) {
  const int per_node = placement.ranks_per_node;
  if (per_node < 1) {
    throw KeyError{"/ranks_per_node", fmt::format("must be at least 1, not {}", per_node)};
  }
  const bool listed = placement.policy == Placement::Policy::list;
  const Count available = listed ? std::ssize(placement.hosts) : host_count;
  const auto needed = static_cast<NodeId>((Count{ranks} + per_node - 1) / per_node);
  if (needed > available) {
    throw KeyError{"/ranks",
                   fmt::format("more ranks than slots: {} ranks, but the {} has {} hosts of {} "
                               "each; add hosts or raise \"ranks_per_node\"",
                               ranks, listed ? "host list" : "platform", available, per_node)};
  }
  const std::vector<NodeId> hosts = chosen_hosts(placement, needed, host_count);
  const bool cyclic = placement.policy == Placement::Policy::cyclic;
  std::vector<NodeId> host_of(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    host_of[rank] = hosts[cyclic ? rank % needed : rank / per_node];
  }
  return host_of;
}

}  // namespace collsim::platform
