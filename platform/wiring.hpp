#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collsim/platform/node.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

/// One direction of a cable, or both where they share their bandwidth. Numbered from zero.
using LinkId = std::uint32_t;

struct Link {
  BytesPerSecond bandwidth;
  Seconds latency;
  /// Whether messages divide the bandwidth. On a fat pipe each has all of it.
  bool shared = true;
};

struct Route {
  /// The shared links, then the fat pipes. Valid until the next route is asked for.
  std::span<const LinkId> links;
  std::size_t shared_count = 0;
  Seconds latency;
  /// The rate of a message that meets no other.
  BytesPerSecond bandwidth;

  std::span<const LinkId> shared_links() const { return links.first(shared_count); }
  std::span<const LinkId> fat_pipes() const { return links.subspan(shared_count); }
};

struct LinkEnds {
  static constexpr NodeId unknown = -1;

  NodeId from = unknown;
  NodeId to = unknown;
  /// Tells parallel cables apart, from zero.
  int cable = 0;
};

struct WiringSize {
  NodeId hosts = 0;
  /// The hosts, and the switches at which a message can start or end.
  NodeId endpoints = 0;
  /// No route uses a number from here on. Some lower numbers may be unused too.
  LinkId links = 0;
};

/// Tells apart the paths that a routing policy can give one connection.
using PathIndex = std::uint16_t;

/// What a routing policy knows of a flow. Equal keys get equal routes.
struct RouteKey {
  NodeId from = 0;
  NodeId to = 0;
  std::uint32_t from_adapter = 0;
  std::uint32_t to_adapter = 0;
  /// Tells apart the connections between two nodes.
  std::uint64_t connection = 0;
  PathIndex path = 0;
};

std::uint64_t hash_connection(const RouteKey& key);

/// All links that leave a subtree upwards (a pool with an even index), or all that enter it (the
/// next index).
struct LinkPool {
  std::vector<LinkId> links;
  /// Equal for the pools of sibling subtrees.
  std::uint64_t parent_subtree = 0;
};

struct PoolLayout {
  std::uint32_t pool_count = 0;
  /// Each pool's bandwidth, if all subtrees of a level are wired alike.
  std::optional<std::vector<double>> regular_capacities;
};

/// A topology's nodes, links and routes, as they are when nothing disturbs them.
class Wiring {
 public:
  virtual ~Wiring() = default;

  virtual WiringSize size() const = 0;
  /// Throws an InputError if there is none. A node with no way back to itself gives no links.
  virtual Route route(NodeId from, NodeId to) = 0;
  virtual Link link(LinkId id) const = 0;
  virtual LinkEnds ends(LinkId id) const = 0;
  virtual std::string node_name(NodeId node) const = 0;
  /// By default "host3>switch1.0", with "#2" for the second of parallel cables.
  virtual std::string link_name(LinkId id) const;
  /// Whether each adapter of a host has its own cable, rather than a share of the host's.
  virtual bool has_adapter_cables() const { return false; }

  // What a topology offers to the routing policies.

  /// One of the shortest paths, chosen by `hash`.
  virtual Route route_by_hash(NodeId from, NodeId to, std::uint64_t /*hash*/) {
    return route(from, to);
  }
  /// A path that need not be minimal, chosen by `hash`.
  virtual Route route_with_detour(NodeId from, NodeId to, std::uint64_t hash) {
    return route_by_hash(from, to, hash);
  }
  /// Nothing unless the topology is a tree of switches.
  virtual std::optional<PoolLayout> get_pool_layout() const { return std::nullopt; }
  /// Nothing for a link that is the only way into or out of its subtree.
  virtual std::optional<std::uint32_t> find_pool(LinkId /*id*/) const { return std::nullopt; }
  virtual LinkPool get_pool(std::uint32_t /*index*/) const { return {}; }

  // What a routing policy offers to the network models.

  virtual Route route_flow(const RouteKey& key) { return route(key.from, key.to); }
  /// If not, every message takes path 0, and `select_paths` must not be called.
  virtual bool has_path_choice() const { return false; }
  /// Appends the paths over which a message that starts at `now` is split evenly.
  virtual void select_paths(const RouteKey& /*key*/, double /*bytes*/, double /*now*/,
                            std::vector<PathIndex>& /*paths*/) {}
  /// Forgets the messages that `select_paths` has seen, before a new run.
  virtual void reset_loads() {}
};

}  // namespace collsim::platform
