#include "collsim/platform/topology/site_fabric.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include <boost/algorithm/string/predicate.hpp>

#include "collsim/platform/require.hpp"
#include "collsim/platform/topology/adapter_wiring.hpp"
#include "collsim/platform/topology/site/site_wiring.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::platform {
namespace {

enum class SiteFormat : std::uint8_t { none, slurm, ibnetdiscover };

SiteFormat detect_site_format(std::string_view text) {
  if (trim(text).starts_with('<')) return SiteFormat::none;
  while (!text.empty()) {
    const auto [raw_line, rest] = cut(text, '\n');
    text = rest;
    const std::string_view line = trim(cut(raw_line, '#').first);
    if (line.starts_with('{') || line.starts_with('/')) break;
    if (line.contains("guid=") || line.contains("\"S-") || line.contains("\"H-")) {
      return SiteFormat::ibnetdiscover;
    }
    for (const char* const key : {"SwitchName", "BlockName", "Nodes=", "Switches="}) {
      if (boost::icontains(line, key)) return SiteFormat::slurm;
    }
  }
  return SiteFormat::none;
}

/// Every point of a sweep needs the file, so each is parsed again only if it has changed.
std::shared_ptr<const SiteGraph> load_site_graph(const std::string& path) {
  using Version = std::pair<std::filesystem::file_time_type, std::uintmax_t>;
  static std::map<std::string, std::pair<Version, std::shared_ptr<const SiteGraph>>> cache;
  std::error_code ignored_error;  // read_text_file reports it.
  const Version version{std::filesystem::last_write_time(path, ignored_error),
                        std::filesystem::file_size(path, ignored_error)};
  auto& [cached_version, graph] = cache[path];
  if (graph == nullptr || cached_version != version) {
    const std::string text = read_text_file(path);
    const bool is_dump = detect_site_format(text) == SiteFormat::ibnetdiscover;
    graph = std::make_shared<SiteGraph>(is_dump ? parse_ibnetdiscover(path, text)
                                                : parse_slurm_topology(path, text));
    cached_version = version;
  }
  return graph;
}

}  // namespace

bool is_site_fabric(std::string_view text) { return detect_site_format(text) != SiteFormat::none; }

void SiteFabric::validate() const {
  require_count(uplink_cables, "/uplink_cables");
  const auto graph = load_site_graph(path);
  const auto port_count = static_cast<double>(graph->port_hosts.size());
  const double uplink_count = static_cast<double>(graph->cables.size()) - port_count;
  // Unlike those of a generated topology, these cables are all stored.
  require(uplink_count * uplink_cables <= max_site_cables, "/uplink_cables",
          "exceeds the limit of " + std::to_string(max_site_cables) + " cables in all");
}

NodeId SiteFabric::count_hosts() const {
  return static_cast<NodeId>(load_site_graph(path)->host_names.size());
}

int SiteFabric::count_host_cables() const {
  const auto graph = load_site_graph(path);
  // A faster cable counts as several of the nominal rate.
  const auto host_cables = std::span{graph->cables}.first(graph->port_hosts.size());
  return static_cast<int>(
      std::ceil(std::ranges::max(host_cables, {}, &SiteGraph::Cable::relative_rate).relative_rate));
}

int SiteFabric::count_typical_adapters() const {
  const auto graph = load_site_graph(path);
  std::vector<int> counts(graph->host_names.size());
  for (const NodeId host : graph->port_hosts) ++counts[host];
  const auto median = counts.begin() + std::ssize(counts) / 2;
  std::ranges::nth_element(counts, median);
  return *median;
}

std::vector<std::string> SiteFabric::list_host_names() const {
  return load_site_graph(path)->host_names;
}

std::unique_ptr<GeneratedWiring> SiteFabric::make_wiring(LinkSpeed speed) const {
  const auto graph = load_site_graph(path);
  auto ports = std::make_unique<SiteWiring>(graph, uplink_cables, speed);
  if (graph->port_hosts.size() == graph->host_names.size()) return ports;
  auto hosts = std::make_unique<AdapterWiring>(std::move(ports), graph->port_hosts, speed);
  hosts->name_hosts(graph->host_names);
  return hosts;
}

}  // namespace collsim::platform
