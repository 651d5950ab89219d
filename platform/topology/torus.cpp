#include "collsim/platform/topology/torus.hpp"

#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "collsim/platform/require.hpp"
#include "collsim/platform/topology/torus_wiring.hpp"

namespace collsim::platform {

void Torus::validate() const {
  constexpr std::size_t max_dimensions = 12;
  const std::size_t count = dimensions.size();
  require(count >= 1 && count <= max_dimensions, "/dimensions",
          fmt::format("needs 1 to {} entries, such as [8, 8, 8]", max_dimensions));
  const double hosts = require_counts(dimensions, "/dimensions");
  require_size(hosts, hosts * static_cast<double>(count), "/dimensions");
}

NodeId Torus::count_hosts() const {
  return std::reduce(dimensions.begin(), dimensions.end(), NodeId{1}, std::multiplies{});
}

std::unique_ptr<GeneratedWiring> Torus::make_wiring(LinkSpeed speed) const {
  return std::make_unique<TorusWiring>(*this, speed);
}

std::optional<ClusterAttributes> Torus::export_cluster() const {
  return ClusterAttributes{"TORUS", fmt::format("{}", fmt::join(dimensions, ","))};
}

TorusWiring::TorusWiring(const Torus& torus, LinkSpeed speed)
    : GeneratedWiring{speed,
                      std::reduce(torus.dimensions.begin(), torus.dimensions.end(), 0UL) / 2} {
  for (const int length : torus.dimensions) {
    dimensions_.push_back({Divisor(hosts_), Divisor(length)});
    hosts_ *= length;
  }
}

WiringSize TorusWiring::size() const {
  const auto hosts = static_cast<NodeId>(hosts_);
  return {.hosts = hosts, .endpoints = hosts, .links = forward_link(hosts_, 0)};
}

inline std::uint32_t TorusWiring::move_along(std::size_t dimension, std::uint32_t host,
                                             std::uint32_t target, bool forward_on_tie,
                                             LinkId*& hop) const {
  const std::uint32_t stride = dimensions_[dimension].stride.value();
  const std::uint32_t length = dimensions_[dimension].length.value();
  std::uint32_t at = dimensions_[dimension].coordinate(host);
  const std::uint32_t origin = host - at * stride;
  const std::uint32_t ahead = target >= at ? target - at : target + length - at;
  const bool forward = 2 * ahead < length || (2 * ahead == length && forward_on_tie);
  while (at != target) {
    if (forward) {
      *hop++ = forward_link(origin + at * stride, dimension);
      at = at + 1 == length ? 0 : at + 1;
    } else {
      at = (at == 0 ? length : at) - 1;
      *hop++ = forward_link(origin + at * stride, dimension) + 1;
    }
  }
  return origin + target * stride;
}

Route TorusWiring::route(NodeId from, NodeId to) {
  LinkId* hop = first_hop();
  std::uint32_t host = from;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    const std::uint32_t target = dimensions_[i].coordinate(to);
    // Half way round, SimGrid goes forward from everywhere but the middle.
    host = move_along(i, host, target, target != 0, hop);
  }
  return route_up_to(hop);
}

// The dimensions are taken in cyclic order, from any first one and in either direction.
Route TorusWiring::route_by_hash(NodeId from, NodeId to, std::uint64_t hash) {
  LinkId* hop = first_hop();
  std::uint32_t host = from;
  const std::size_t count = dimensions_.size();
  std::size_t dimension = static_cast<std::uint32_t>(hash >> 32) % count;
  const std::size_t step = hash % 2 == 0 ? 1 : count - 1;
  for (std::size_t i = 1; i <= count; ++i) {
    host = move_along(dimension, host, dimensions_[dimension].coordinate(to), (hash >> i) % 2 == 0,
                      hop);
    dimension += dimension + step >= count ? step - count : step;
  }
  return route_up_to(hop);
}

LinkEnds TorusWiring::ends(LinkId id) const {
  const auto host = static_cast<std::uint32_t>(id / 2 / dimensions_.size());
  const Dimension& dimension = dimensions_[id / 2 % dimensions_.size()];
  const std::uint32_t at = dimension.coordinate(host);
  const std::uint32_t stride = dimension.stride.value();
  const auto owner = static_cast<NodeId>(host);
  const auto next = static_cast<NodeId>(host - at * stride + (at + 1) % dimension.length * stride);
  // A ring of two has two cables between the same hosts.
  const int cable = dimension.length.value() == 2 ? static_cast<int>(at) : 0;
  return id % 2 == 0 ? LinkEnds{owner, next, cable} : LinkEnds{next, owner, cable};
}

}  // namespace collsim::platform
