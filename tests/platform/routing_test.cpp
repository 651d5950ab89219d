#include <gtest/gtest.h>

#include "collsim/platform/routing/routed_wiring.hpp"
#include "collsim/platform/topology/generated.hpp"
#include "platform/fixtures.hpp"

namespace collsim::platform {
namespace {

using namespace collsim::testing;

void expect_unbroken_route(const Wiring& wiring, const Route& route, NodeId from, NodeId to) {
  NodeId node = from;
  for (const LinkId link : route.links) {
    ASSERT_LT(link, wiring.size().links);
    ASSERT_EQ(wiring.ends(link).from, node);
    node = wiring.ends(link).to;
  }
  ASSERT_EQ(node, to);
}

Topology make_random_topology(RandomGenerator& generator) {
  if (!generator.one_in(3)) return generator.topology();
  return DragonflyPlus{generator.between(1, 4), generator.between(1, 3), generator.between(1, 3),
                       generator.between(1, 2), generator.between(1, 5)};
}

TEST(Routing, HashedRoutesAndDetoursAreUnbroken) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomGenerator generator{seed};
    const auto wiring = generate_wiring(round_numbers(make_random_topology(generator)));
    for (int i = 0; i < 500; ++i) {
      const NodeId from = generator.between(0, wiring->size().endpoints - 1);
      const NodeId to = generator.between(0, wiring->size().endpoints - 1);
      const std::uint64_t hash = hash_connection({.connection = static_cast<std::uint64_t>(i)});
      expect_unbroken_route(*wiring, wiring->route_by_hash(from, to, hash), from, to);
      expect_unbroken_route(*wiring, wiring->route_with_detour(from, to, hash), from, to);
    }
  }
}

TEST(Routing, NoPathCrossesAFailedLinkThatCanBeAvoided) {
  for (const Topology& topology : {Topology{Torus{{3, 4}}}, Topology{Dragonfly{3, 2, 3, 1}},
                                   Topology{DragonflyPlus{3, 2, 2, 2, 1}}}) {
    for (const auto policy : {Routing::Policy::ecmp, Routing::Policy::adaptive}) {
      auto cables = generate_wiring(round_numbers(topology));
      const NodeId last_host = cables->size().hosts - 1;
      const LinkId failed = cables->route(0, last_host).links[1];
      std::vector<double> speeds(cables->size().links, 1);
      speeds[failed] = 0;
      const auto wiring = apply_routing(std::move(cables), {policy}, speeds);
      for (PathIndex path = 0; path < 32; ++path) {
        const Route route = wiring->route_flow({.from = 0, .to = last_host, .path = path});
        expect_unbroken_route(*wiring, route, 0, last_host);
        EXPECT_FALSE(std::ranges::contains(route.links, failed));
      }
    }
  }
}

}  // namespace
}  // namespace collsim::platform
