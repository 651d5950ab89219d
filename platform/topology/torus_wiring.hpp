#pragma once

#include <vector>

#include "collsim/platform/topology/divisor.hpp"
#include "collsim/platform/topology/generated.hpp"
#include "collsim/platform/topology/torus.hpp"

namespace collsim::platform {

/// A torus with the routes of SimGrid's own: one dimension after another, the shorter way round.
/// Each host has a cable to its successor in each dimension.
class TorusWiring final : public GeneratedWiring {
 public:
  TorusWiring(const Torus& torus, LinkSpeed speed);

  WiringSize size() const override;
  Route route(NodeId from, NodeId to) override;
  Route route_by_hash(NodeId from, NodeId to, std::uint64_t hash) override;
  LinkEnds ends(LinkId id) const override;

 private:
  struct Dimension {
    Divisor stride;
    Divisor length;

    std::uint32_t coordinate(std::uint32_t host) const { return host / stride % length; }
  };

  /// Appends the hops from `host` to the coordinate `target` of one dimension, and returns the host
  /// there. `forward_on_tie` decides where both directions are equally long.
  std::uint32_t move_along(std::size_t dimension, std::uint32_t host, std::uint32_t target,
                           bool forward_on_tie, LinkId*& hop) const;

  /// The link to the successor. The one back from it has the next number.
  LinkId forward_link(std::uint32_t host, std::size_t dimension) const {
    return static_cast<LinkId>(2 * (host * dimensions_.size() + dimension));
  }

  std::vector<Dimension> dimensions_;
  std::uint32_t hosts_ = 1;
};

}  // namespace collsim::platform
