#include "collsim/platform/topology/site/site_graph.hpp"

#include <algorithm>
#include <tuple>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/format.h>

#include "collsim/support/error.hpp"

namespace collsim::platform {
namespace {

/// Splits off the leading digits without their zeros, or else one character.
std::string_view take_name_token(std::string_view& name) {
  const std::size_t digit_count = std::min(name.find_first_not_of("0123456789"), name.size());
  std::string_view token = name.substr(0, std::max<std::size_t>(digit_count, 1));
  name.remove_prefix(token.size());
  while (token.size() > 1 && token.front() == '0') token.remove_prefix(1);
  return token;
}

}  // namespace

bool SiteGraphBuilder::NaturalLess::operator()(const std::string& left,
                                               const std::string& right) const {
  std::string_view left_rest = left;
  std::string_view right_rest = right;
  while (!left_rest.empty() && !right_rest.empty()) {
    const std::string_view one = take_name_token(left_rest);
    const std::string_view other = take_name_token(right_rest);
    if (one != other) return std::pair{one.size(), one} < std::pair{other.size(), other};
  }
  return left_rest.empty() == right_rest.empty() ? left < right : left_rest.empty();
}

void SiteGraphBuilder::fail(int line, std::string_view problem) const {
  throw InputError{fmt::format("{}: line {}: {:.400}", path_, line, problem)};
}

void SiteGraphBuilder::add_switch_cable(const std::string& one, const std::string& other,
                                        double rate) {
  switch_cables_.push_back({one, other, rate});
}

void SiteGraphBuilder::add_host_cable(std::string host, std::string adapter,
                                      std::string switch_name, double rate, int line) {
  host_cables_.push_back({std::move(host), std::move(adapter), std::move(switch_name), rate, line});
}

double SiteGraphBuilder::find_nominal_rate() const {
  std::map<double, int> counts;
  for (const HostCable& cable : host_cables_) ++counts[cable.rate];
  return std::ranges::max_element(
             counts, {}, [](const auto& entry) { return std::pair{entry.second, entry.first}; })
      ->first;
}

SiteGraph SiteGraphBuilder::build() {
  if (host_cables_.empty()) throw InputError{path_ + ": the fabric has no hosts"};
  std::ranges::stable_sort(host_cables_, [](const HostCable& left, const HostCable& right) {
    return left.host != right.host ? NaturalLess{}(left.host, right.host)
                                   : NaturalLess{}(left.adapter, right.adapter);
  });
  SiteGraph graph;
  for (auto& [name, node] : switches_) {
    node = static_cast<NodeId>(host_cables_.size() + graph.switch_names.size());
    graph.switch_names.push_back(name);
  }
  const auto normalize_rate = [nominal = find_nominal_rate()](double rate) {
    return rate > 0 && nominal > 0 ? rate / nominal : 1;
  };
  for (const HostCable& cable : host_cables_) {
    if (cable.switch_name.empty()) {
      fail(cable.line,
           fmt::format("host \"{}\" is disconnected: it has no cable to a switch", cable.host));
    }
    if (graph.host_names.empty() || graph.host_names.back() != cable.host) {
      graph.host_names.push_back(cable.host);
    }
    graph.cables.push_back({static_cast<NodeId>(graph.port_hosts.size()),
                            switches_.at(cable.switch_name), normalize_rate(cable.rate)});
    graph.port_hosts.push_back(static_cast<NodeId>(graph.host_names.size() - 1));
  }
  for (const SwitchCable& cable : switch_cables_) {
    const auto [first, second] = std::minmax(switches_.at(cable.one), switches_.at(cable.other));
    graph.cables.push_back({first, second, normalize_rate(cable.rate)});
  }
  std::ranges::sort(graph.cables, {}, [](const SiteGraph::Cable& cable) {
    return std::tuple{cable.first, cable.second, cable.relative_rate};
  });
  check_connectivity(graph);
  return graph;
}

void SiteGraphBuilder::check_connectivity(const SiteGraph& graph) const {
  const std::size_t port_count = graph.port_hosts.size();
  boost::disjoint_sets_with_storage<> components(port_count + graph.switch_names.size());
  for (const SiteGraph::Cable& cable : graph.cables) {
    components.union_set<std::size_t>(cable.first, cable.second);
  }
  std::map<std::size_t, int> sizes;
  for (std::size_t port = 0; port < port_count; ++port) ++sizes[components.find_set(port)];
  std::size_t main_port = 0;
  for (std::size_t port = 0; port < port_count; ++port) {
    if (sizes[components.find_set(port)] > sizes[components.find_set(main_port)]) main_port = port;
  }
  for (std::size_t port = 0; port < port_count; ++port) {
    if (components.find_set(port) == components.find_set(main_port)) continue;
    const HostCable& cable = host_cables_[port];
    fail(
        cable.line,
        fmt::format(R"(host "{}" is disconnected: no path leads from its switch "{}" to host "{}")",
                    cable.host, cable.switch_name, host_cables_[main_port].host));
  }
}

}  // namespace collsim::platform
