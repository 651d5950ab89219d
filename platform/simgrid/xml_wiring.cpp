#include "collsim/platform/simgrid/xml_wiring.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <ranges>
#include <system_error>
#include <unordered_set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <sys/mman.h>

#include "collsim/platform/fabric.hpp"
#include "collsim/platform/simgrid/engine.hpp"
#include "collsim/platform/simgrid/xml_check.hpp"
#include "collsim/support/error.hpp"

namespace collsim::platform {
namespace {

namespace s4u = simgrid::s4u;

/// Enough for the neighbours in a ring or a tree. A table of all pairs would be slower than asking.
constexpr std::size_t known_routes_per_host = 8;
constexpr std::size_t least_known_routes = 4096;

/// SimGrid's parser takes only a path, so this is a file that lives in memory.
class MemoryFile {
 public:
  explicit MemoryFile(const std::string& text) {
    if (!file_ || std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
      throw std::system_error{errno, std::generic_category(), "cannot hold the platform in memory"};
    }
  }

  std::string path() const { return fmt::format("/proc/self/fd/{}", fileno(file_.get())); }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{fdopen(memfd_create("platform", 0), "w"),
                                                        std::fclose};
};

}  // namespace

XmlWiring::XmlWiring(const XmlFile& file, Features features) : path_{file.path} {
  const CheckedXml xml = check_xml(file);
  if (features == Features::constant_links && !xml.needs_stock_model.empty()) {
    throw InputError{xml.needs_stock_model +
                     " is simulated only by SimGrid's own models; remove it, or use --model "
                     "simgrid:CM02 with --backend sim"};
  }
  load(xml.text);

  links_ = s4u::Engine::get_instance()->get_all_links();
  for (const s4u::Link* link : links_) {
    link_ids_.emplace(reinterpret_cast<std::uintptr_t>(link), static_cast<LinkId>(speeds_.size()));
    speeds_.push_back({BytesPerSecond{link->get_bandwidth()}, Seconds{link->get_latency()},
                       link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE});
  }
}

void XmlWiring::load(const std::string& text) {
  // The engine lists hosts by name, which puts host10 before host2.
  const auto created = std::make_shared<std::vector<s4u::Host*>>();
  s4u::Host::on_creation_cb([created](s4u::Host& host) { created->push_back(&host); });

  // Profiles are named relative to the real file.
  s4u::Engine::set_config("path", std::filesystem::absolute(path_).parent_path().string());
  const MemoryFile copy{text};
  const std::string copy_path = copy.path();
  try {
    guard_simgrid(path_, [&] {
      s4u::Engine::get_instance()->load_platform(copy_path);
      s4u::Engine::get_instance()->seal_platform();
    });
  } catch (const InputError& error) {
    std::string message = error.what();
    boost::replace_first(message, ": Parse error at " + copy_path, "");
    boost::replace_all(message, copy_path, path_);
    throw InputError{message};
  }
  // SimGrid announces a host each time that it is sealed.
  std::unordered_set<const s4u::Host*> seen;
  for (s4u::Host* host : *created) {
    if (seen.insert(host).second) hosts_.push_back(host);
  }
  // SimGrid 4 announces a cluster's hosts by name. Their ids in a zone follow the file.
  const auto share_zone = [](const s4u::Host* one, const s4u::Host* other) {
    return one->get_englobing_zone() == other->get_englobing_zone();
  };
  for (const auto zone_hosts : hosts_ | std::views::chunk_by(share_zone)) {
    std::ranges::sort(zone_hosts, {},
                      [](const s4u::Host* host) { return host->get_netpoint()->id(); });
  }
}

WiringSize XmlWiring::size() const {
  const auto hosts = static_cast<NodeId>(hosts_.size());
  return {.hosts = hosts, .endpoints = hosts, .links = static_cast<LinkId>(links_.size())};
}

Route XmlWiring::route(NodeId from, NodeId to) {
  const std::uint64_t pair = from * hosts_.size() + to;
  auto entry = routes_.find(pair);
  if (entry == routes_.end()) {
    if (routes_.size() >= std::max(least_known_routes, known_routes_per_host * hosts_.size())) {
      routes_.clear();
      hops_.clear();
    }
    entry = routes_.emplace(pair, ask_simgrid(from, to)).first;
  }
  const KnownRoute& known = entry->second;
  return {{hops_.data() + known.first_hop, known.hops},
          known.shared_count,
          known.latency,
          known.bandwidth};
}

XmlWiring::KnownRoute XmlWiring::ask_simgrid(NodeId from, NodeId to) {
  const auto no_route = [&](std::string_view cause) {
    return InputError{fmt::format("{}: no usable route from {} to {}{}", path_, node_name(from),
                                  node_name(to), cause)};
  };
  double latency = 0;
  answer_.clear();
  try {
    guard_simgrid("", [&] { hosts_[from]->route_to(hosts_[to], answer_, &latency); });
  } catch (const InputError& error) {
    throw no_route(error.what());
  }
  if (answer_.empty() && latency == 0) {
    throw no_route(from == to ? "; give the host a loopback link, or run one rank per node"
                              : "; declare one with <route>, or place the ranks elsewhere");
  }

  const std::size_t first = hops_.size();
  for (const s4u::Link* link : answer_) {
    if (!(link->get_bandwidth() > 0)) {
      throw no_route(fmt::format(R"(: link "{}" has no bandwidth)", link->get_name()));
    }
    hops_.push_back(link_ids_.at(reinterpret_cast<std::uintptr_t>(link)));
  }
  const std::span hops = std::span{hops_}.subspan(first);
  const auto fat_pipes =
      std::ranges::partition(hops, [&](LinkId id) { return speeds_[id].shared; });
  return {.first_hop = static_cast<std::uint32_t>(first),
          .hops = static_cast<std::uint32_t>(hops.size()),
          .shared_count = static_cast<std::uint32_t>(hops.size() - fat_pipes.size()),
          .latency = Seconds{latency},
          .bandwidth = lone_rate(hops, [&](LinkId id) { return speeds_[id]; })};
}

std::string XmlWiring::node_name(NodeId node) const { return hosts_[node]->get_name(); }

std::string XmlWiring::link_name(LinkId id) const { return links_[id]->get_name(); }

}  // namespace collsim::platform
