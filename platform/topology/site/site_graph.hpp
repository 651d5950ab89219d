#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/platform/node.hpp"

namespace collsim::platform {

/// The contents of a site's fabric file. Nodes are the hosts' ports, and then the switches.
struct SiteGraph {
  struct Cable {
    /// A port, or the switch with the lower number.
    NodeId first;
    NodeId second;
    /// Relative to the most common rate of a host's cable.
    double relative_rate;
  };

  /// Both are sorted, with digits compared as numbers.
  std::vector<std::string> host_names;
  std::vector<std::string> switch_names;
  /// The host of each port, ascending.
  std::vector<NodeId> port_hosts;
  /// One for each port, and then those between switches, sorted.
  std::vector<Cable> cables;
};

/// Collects what a parser finds, in any order.
class SiteGraphBuilder {
 public:
  explicit SiteGraphBuilder(std::string path) : path_{std::move(path)} {}

  /// Throws an InputError that names the file and the line.
  [[noreturn]] void fail(int line, std::string_view problem) const;

  /// Switches are identified by name. A `rate` is in any unit, and zero if unknown.
  void add_switch(const std::string& name) { switches_.try_emplace(name); }
  void add_switch_cable(const std::string& one, const std::string& other, double rate);
  /// An empty `switch_name` records an adapter with no cable.
  void add_host_cable(std::string host, std::string adapter, std::string switch_name, double rate,
                      int line);

  /// Throws an InputError if there is no host, or if one is disconnected from the rest.
  SiteGraph build();

 private:
  /// Orders "node2" before "node10".
  struct NaturalLess {
    bool operator()(const std::string& left, const std::string& right) const;
  };
  struct HostCable {
    std::string host;
    std::string adapter;
    std::string switch_name;
    double rate;
    int line;
  };
  struct SwitchCable {
    std::string one;
    std::string other;
    double rate;
  };

  double find_nominal_rate() const;
  void check_connectivity(const SiteGraph& graph) const;

  std::string path_;
  std::map<std::string, NodeId, NaturalLess> switches_;
  std::vector<HostCable> host_cables_;
  std::vector<SwitchCable> switch_cables_;
};

/// The most ports and cables that a file may describe.
inline constexpr std::size_t max_site_cables = std::size_t{1} << 21;

// `path` is for error messages. These throw InputError.
SiteGraph parse_slurm_topology(const std::string& path, std::string_view text);
SiteGraph parse_ibnetdiscover(const std::string& path, std::string_view text);

}  // namespace collsim::platform
