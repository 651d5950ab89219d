#include "collsim/platform/topology/fat_tree_wiring.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "collsim/support/mix.hpp"

namespace collsim::platform {

std::uint32_t DownwardCableChooser::choose_cable(std::uint32_t child, std::uint32_t child_count,
                                                 std::uint32_t cable_count) {
  std::uint32_t cable = source_ % cable_count;
  if (previous_port_) {
    const std::uint32_t next = (*previous_port_ + child_count - child) / child_count;
    if (next < cable_count) cable = next;
  }
  previous_port_ = cable * child_count + child;
  return cable;
}

// Between two switches a route may go down, up and down again.
FatTreeWiring::FatTreeWiring(const FatTree& tree, LinkSpeed speed)
    : GeneratedWiring{speed, 3 * tree.down.size()},
      has_uplink_bandwidths_{!tree.uplink_bandwidths.empty()} {
  const auto hosts = std::reduce(tree.down.begin(), tree.down.end(), 1U, std::multiplies{});
  Level level;
  for (std::size_t i = 0; i < tree.down.size(); ++i) {
    level.children = tree.down[i];
    level.parents = Divisor(tree.up[i]);
    level.parallel = Divisor(tree.parallel.empty() ? 1 : tree.parallel[i]);
    level.ports = Divisor(level.parents.value() * level.parallel.value());
    has_parallel_cables_ |= level.parallel.value() > 1;
    level.bandwidth =
        i > 0 && has_uplink_bandwidths_ ? tree.uplink_bandwidths[i - 1] : speed.bandwidth;
    level.pool_size = Divisor(level.copies.value() * level.ports.value());
    levels_.push_back(level);

    if (level.pool_size.value() > 1) level.first_pool += 2 * (hosts / level.block_size);
    const std::uint32_t nodes = hosts / level.block_size * level.copies.value();
    level.first_node += static_cast<NodeId>(nodes);
    level.first_cable += nodes * level.ports.value();
    level.block_size = Divisor(level.block_size.value() * level.children);
    level.copies = Divisor(level.copies.value() * level.parents.value());
  }
  levels_.push_back(level);
}

WiringSize FatTreeWiring::size() const {
  const Level& top = levels_.back();
  return {.hosts = levels_[1].first_node,
          .endpoints = top.first_node + static_cast<NodeId>(top.copies.value()),
          .links = 2 * top.first_cable};
}

FatTreeWiring::Location FatTreeWiring::locate_node(NodeId node) const {
  const auto next = std::ranges::upper_bound(levels_, node, {}, &Level::first_node);
  const Level& level = next[-1];
  const std::uint32_t position = node - level.first_node;
  return {.level = static_cast<std::uint32_t>(&level - levels_.data()),
          .copy = position % level.copies,
          .host = position / level.copies * level.block_size.value()};
}

NodeId FatTreeWiring::node_at(Location location) const {
  const Level& level = levels_[location.level];
  const std::uint32_t position =
      location.host / level.block_size * level.copies.value() + location.copy;
  return level.first_node + static_cast<NodeId>(position);
}

FatTreeWiring::Location FatTreeWiring::above(Location location, std::uint32_t port) const {
  const Level& level = levels_[location.level];
  return {location.level + 1, location.copy + port % level.parents * level.copies.value(),
          location.host};
}

Route FatTreeWiring::route(NodeId from, NodeId to) {
  return apply_uplink_bandwidths(std::max(from, to) < levels_[1].first_node
                                     ? route_between_hosts(from, to)
                                     : route_between(locate_node(from), locate_node(to)));
}

inline Route FatTreeWiring::apply_uplink_bandwidths(Route route) const {
  if (!has_uplink_bandwidths_ || route.links.empty()) return route;
  route.bandwidth = get_level_of(route.links.front()).bandwidth;
  for (const LinkId id : route.links) {
    route.bandwidth = std::min(route.bandwidth, get_level_of(id).bandwidth);
  }
  return route;
}

inline std::size_t FatTreeWiring::find_height(std::uint32_t from, std::uint32_t to) const {
  std::size_t height = 1;
  while (from / levels_[height].block_size != to / levels_[height].block_size) ++height;
  return height;
}

Route FatTreeWiring::route_by_hash(NodeId from, NodeId to, std::uint64_t hash) {
  if (std::max(from, to) >= levels_[1].first_node) return route(from, to);
  const std::size_t height = find_height(from, to);
  LinkId* const links = first_hop();
  std::uint32_t copy = 0;
  for (std::size_t i = 0; i < height; ++i) {
    const Level& level = levels_[i];
    const std::uint64_t bits = mix(hash, i);
    const std::uint32_t up_port = static_cast<std::uint32_t>(bits >> 33) % level.ports;
    const std::uint32_t parent = up_port % level.parents;
    const std::uint32_t down_cable = static_cast<std::uint32_t>(bits) / 2 % level.parallel;
    const std::uint32_t down_port = parent + down_cable * level.parents.value();
    links[i] = level.link(from / level.block_size, copy, up_port);
    links[2 * height - 1 - i] = level.link(to / level.block_size, copy, down_port) + 1;
    copy += parent * level.copies.value();
  }
  return apply_uplink_bandwidths(route_up_to(links + 2 * height));
}

std::optional<PoolLayout> FatTreeWiring::get_pool_layout() const {
  std::vector<double> capacities;
  for (std::size_t i = 0; i + 1 < levels_.size(); ++i) {
    capacities.resize(levels_[i + 1].first_pool,
                      levels_[i].bandwidth.value * levels_[i].pool_size.value());
  }
  return PoolLayout{levels_.back().first_pool, std::move(capacities)};
}

std::optional<std::uint32_t> FatTreeWiring::find_pool(LinkId id) const {
  const Level& level = get_level_of(id);
  if (level.pool_size.value() == 1) return std::nullopt;
  return level.first_pool + 2 * ((id / 2 - level.first_cable) / level.pool_size) + id % 2;
}

LinkPool FatTreeWiring::get_pool(std::uint32_t index) const {
  const auto next = std::ranges::upper_bound(levels_, index, {}, &Level::first_pool);
  const Level& level = next[-1];
  const std::uint32_t block = (index - level.first_pool) / 2;
  LinkPool pool{.links = std::vector<LinkId>(level.pool_size.value()),
                .parent_subtree = std::uint64_t{level.first_pool} << 32 | block / level.children};
  for (std::uint32_t i = 0; i < pool.links.size(); ++i) {
    pool.links[i] = level.link(block, 0, i) + index % 2;
  }
  return pool;
}

// The way down mirrors the way up: the same copy and port at each level, in the other block.
Route FatTreeWiring::route_between_hosts(std::uint32_t from, std::uint32_t to) {
  const std::size_t height = find_height(from, to);
  LinkId* const links = first_hop();
  std::uint32_t copy = 0;
  for (std::size_t i = 0; i < height; ++i) {
    const Level& level = levels_[i];
    const std::uint32_t port = level.ports.value() == 1 ? 0 : level.port_towards(to);
    const std::uint32_t parent = has_parallel_cables_ ? port % level.parents : port;
    links[i] = level.link(from / level.block_size, copy, port);
    links[2 * height - 1 - i] = level.link(to / level.block_size, copy, parent) + 1;
    copy += parent * level.copies.value();
  }
  if (has_parallel_cables_) choose_parallel_cables(from, to, {links + height, height});
  return route_up_to(links + 2 * height);
}

void FatTreeWiring::choose_parallel_cables(std::uint32_t from, std::uint32_t to,
                                           std::span<LinkId> down) const {
  DownwardCableChooser chooser{from};
  for (std::size_t hop = 0; hop < down.size(); ++hop) {
    const Level& level = levels_[down.size() - 1 - hop];
    const std::uint32_t child = to / level.block_size % level.children;
    const std::uint32_t cable = chooser.choose_cable(child, level.children, level.parallel.value());
    down[hop] += 2 * cable * level.parents.value();
  }
}

Route FatTreeWiring::route_between(Location from, Location to) {
  LinkId* hop = first_hop();
  Location at = from;
  const auto descend = [&] {
    const Level& level = levels_[--at.level];
    const std::uint32_t parent = at.copy / level.copies;
    at.copy = at.copy % level.copies;
    *hop++ = level.link(at.host / level.block_size, at.copy, parent) + 1;
  };
  const auto made_the_same_choices = [&] {
    const Divisor& copies = levels_[std::min(at.level, to.level)].copies;
    return at.copy % copies == to.copy % copies;
  };
  const auto covers_target = [&] {
    const Divisor& block_size = levels_[at.level].block_size;
    return at.level >= to.level && at.host / block_size == to.host / block_size;
  };

  while (!made_the_same_choices()) descend();
  while (!covers_target()) {
    const Level& level = levels_[at.level];
    const std::uint32_t port =
        at.level < to.level ? to.copy / level.copies % level.parents : level.port_towards(to.host);
    *hop++ = level.link(at.host / level.block_size, at.copy, port);
    at = above(at, port);
  }
  at.host = to.host;
  while (at.level > to.level) descend();
  return route_up_to(hop);
}

const FatTreeWiring::Level& FatTreeWiring::get_level_of(LinkId id) const {
  return std::ranges::upper_bound(levels_, id / 2, {}, &Level::first_cable)[-1];
}

Link FatTreeWiring::link(LinkId id) const {
  Link link = GeneratedWiring::link(id);
  if (has_uplink_bandwidths_) link.bandwidth = get_level_of(id).bandwidth;
  return link;
}

LinkEnds FatTreeWiring::ends(LinkId id) const {
  const Level& level = get_level_of(id);
  const std::uint32_t cable = id / 2 - level.first_cable;
  const std::uint32_t port = cable % level.ports;
  const NodeId lower = level.first_node + static_cast<NodeId>(cable / level.ports);
  const NodeId upper = node_at(above(locate_node(lower), port));
  const auto parallel = static_cast<int>(port / level.parents);
  return id % 2 == 0 ? LinkEnds{lower, upper, parallel} : LinkEnds{upper, lower, parallel};
}

std::string FatTreeWiring::node_name(NodeId node) const {
  const std::uint32_t level = locate_node(node).level;
  if (level == 0) return GeneratedWiring::node_name(node);
  return fmt::format("switch{}.{}", level, node - levels_[level].first_node);
}

}  // namespace collsim::platform
