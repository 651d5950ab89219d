#pragma once

#include <optional>
#include <vector>

#include "collsim/platform/topology/divisor.hpp"
#include "collsim/platform/topology/fat_tree.hpp"
#include "collsim/platform/topology/generated.hpp"

namespace collsim::platform {

/// SimGrid's choice among parallel cables on the way down. It numbers a switch's downward ports by
/// cable and then by child, and takes the child's first port above the number used at the switch
/// before. Failing that, the cable is the source modulo the number of cables.
class DownwardCableChooser {
 public:
  explicit DownwardCableChooser(std::uint32_t source) : source_{source} {}

  /// Call it for each hop, from the top.
  std::uint32_t choose_cable(std::uint32_t child, std::uint32_t child_count,
                             std::uint32_t cable_count);

 private:
  std::uint32_t source_;
  std::optional<std::uint32_t> previous_port_;
};

/// A fat tree with the routes of SimGrid's own (destination mod k), whose switches are endpoints.
///
/// A node of level n has a block of consecutive hosts under it. It shares that block with its
/// copies: one for each way of choosing a parent at each of the n levels below.
class FatTreeWiring final : public GeneratedWiring {
 public:
  FatTreeWiring(const FatTree& tree, LinkSpeed speed);

  WiringSize size() const override;
  Route route(NodeId from, NodeId to) override;
  Link link(LinkId id) const override;
  LinkEnds ends(LinkId id) const override;
  std::string node_name(NodeId node) const override;

  Route route_by_hash(NodeId from, NodeId to, std::uint64_t hash) override;
  std::optional<PoolLayout> get_pool_layout() const override;
  std::optional<std::uint32_t> find_pool(LinkId id) const override;
  LinkPool get_pool(std::uint32_t index) const override;

 private:
  /// The nodes of one level, and their cables to the next.
  struct Level {
    Divisor block_size;
    Divisor copies;
    /// Of a node of the next level.
    std::uint32_t children = 0;
    Divisor parents;
    Divisor parallel;
    /// The upward cables of a node.
    Divisor ports;
    NodeId first_node = 0;
    std::uint32_t first_cable = 0;
    BytesPerSecond bandwidth;
    /// The cables that leave one block. They are consecutive.
    Divisor pool_size;
    std::uint32_t first_pool = 0;

    /// The link that leads up. The one that leads down has the next number.
    LinkId link(std::uint32_t block, std::uint32_t copy, std::uint32_t port) const {
      return 2 * (first_cable + (block * copies.value() + copy) * ports.value() + port);
    }
    std::uint32_t port_towards(std::uint32_t host) const { return host / copies % ports; }
  };

  struct Location {
    std::uint32_t level = 0;
    std::uint32_t copy = 0;
    /// Any host of the node's block.
    std::uint32_t host = 0;
  };

  const Level& get_level_of(LinkId id) const;
  Location locate_node(NodeId node) const;
  NodeId node_at(Location location) const;
  Location above(Location location, std::uint32_t port) const;
  /// The level of the lowest switch above both hosts.
  std::size_t find_height(std::uint32_t from, std::uint32_t to) const;
  Route apply_uplink_bandwidths(Route route) const;
  Route route_between_hosts(std::uint32_t from, std::uint32_t to);
  Route route_between(Location from, Location to);
  void choose_parallel_cables(std::uint32_t from, std::uint32_t to, std::span<LinkId> down) const;

  /// From the hosts to the top switches, which have no cables of their own.
  std::vector<Level> levels_;
  bool has_parallel_cables_ = false;
  bool has_uplink_bandwidths_;
};

}  // namespace collsim::platform
