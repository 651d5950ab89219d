#include <map>
#include <set>

#include <gmock/gmock.h>

#include "collsim/platform/aggregation_tree.hpp"
#include "collsim/platform/fabric.hpp"
#include "collsim/platform/simgrid/computed_fabric.hpp"
#include "collsim/platform/simgrid/engine.hpp"
#include "collsim/platform/simgrid/xml_wiring.hpp"
#include "collsim/platform/topology/divisor.hpp"
#include "collsim/platform/topology/generated.hpp"
#include "collsim/platform/xml_export.hpp"
#include "platform/fixtures.hpp"

namespace collsim::platform {
namespace {

using namespace collsim::testing;
using ::testing::ElementsAre;

std::vector<std::string> names_on_route(const Topology& topology, NodeId from, NodeId to) {
  Fabric fabric{round_numbers(topology)};
  std::vector<std::string> names;
  for (const LinkId link : fabric.route(from, to).links) names.push_back(fabric.link_name(link));
  return names;
}

/// Links have other numbers in SimGrid, so routes are the same if one renaming maps all of them.
void expect_same_routes(Fabric& ours, Wiring& theirs) {
  ASSERT_EQ(ours.host_count(), theirs.size().hosts);
  std::map<LinkId, LinkId> to_theirs;
  std::map<LinkId, LinkId> to_ours;
  for (NodeId from = 0; from < ours.host_count(); ++from) {
    for (NodeId to = 0; to < ours.host_count(); ++to) {
      const Route our = ours.route(from, to);
      const Route their = theirs.route(from, to);
      ASSERT_EQ(our.links.size(), their.links.size()) << from << " to " << to;
      ASSERT_NEAR(our.latency.value, their.latency.value, 1e-18);
      ASSERT_EQ(our.bandwidth, their.bandwidth);
      for (std::size_t hop = 0; hop < our.links.size(); ++hop) {
        const LinkId a = our.links[hop];
        const LinkId b = their.links[hop];
        ASSERT_EQ(to_theirs.emplace(a, b).first->second, b) << from << " to " << to;
        ASSERT_EQ(to_ours.emplace(b, a).first->second, a) << from << " to " << to;
        ASSERT_EQ(ours.link(a).bandwidth, theirs.link(b).bandwidth);
        ASSERT_EQ(ours.link(a).shared, theirs.link(b).shared);
      }
    }
  }
}

TEST(Wiring, RoutesAreThoseOfSimGridsOwnZones) {
  for (int seed = 0; seed < 80 && !HasFailure(); ++seed) {
    RandomGenerator generator{seed};
    Description description = round_numbers(generator.topology());
    description.rails = generator.between(1, 2);
    if (generator.one_in(3)) description.inner = {BytesPerSecond{5e9}, Seconds{1e-7}};
    const std::string xml = to_simgrid_xml(description).value();
    SCOPED_TRACE(xml);
    const TemporaryFile file{xml};
    in_child([&] {
      start_engine("CM02");
      Fabric ours{description};
      XmlWiring theirs{{file.path()}, XmlWiring::Features::all};
      expect_same_routes(ours, theirs);
      Fabric read_back = computed_fabric(file.platform()).value();
      expect_same_routes(read_back, theirs);
    });
  }
}

TEST(Wiring, AFlatClusterInAFileIsAStarWithTheFilesHostNames) {
  for (const std::string loopback : {"", "loopback_bw='3GBps'"}) {
    const TemporaryFile file{platform_xml(
        "<zone id='z' routing='Full'><cluster id='c' prefix='n-' suffix='.lab' radical='2,8-11' "
        "speed='1Gf' bw='1Gbps' lat='2ms' " +
        loopback + "/></zone>")};
    in_child([&] {
      start_engine("CM02");
      Fabric ours = computed_fabric(file.platform()).value();
      XmlWiring theirs{{file.path()}, XmlWiring::Features::all};
      expect_same_routes(ours, theirs);
      for (NodeId host = 0; host < 5; ++host)
        EXPECT_EQ(ours.node_name(host), theirs.node_name(host));
    });
  }
}

TEST(Wiring, AClusterWithAnythingMoreIsLeftToSimGrid) {
  const std::string start =
      "<cluster id='c' prefix='n' suffix='' radical='0-3' speed='1Gf' bw='1Gbps' lat='2ms' ";
  for (const std::string end :
       {"bb_bw='1GBps'/>", "limiter_link='1GBps'/>", "sharing_policy='SHARED'/>", "colour='red'/>",
        "topology='FAT_TREE' topo_parameters='2;4;1;1'/>", "/><host id='h' speed='1Gf'/>"}) {
    EXPECT_FALSE(computed_fabric(TemporaryFile{platform_xml(start + end)}.platform())) << end;
  }
}

TEST(Wiring, RoutesBetweenAnyEndpointsOfAFatTreeAreUnbroken) {
  for (int seed = 0; seed < 20; ++seed) {
    const auto wiring = generate_wiring(round_numbers(RandomGenerator{seed}.fat_tree()));
    const NodeId endpoints = wiring->size().endpoints;
    for (NodeId from = 0; from < endpoints; ++from) {
      for (NodeId to = 0; to < endpoints; ++to) {
        NodeId at = from;
        for (const LinkId link : wiring->route(from, to).links) {
          ASSERT_LT(link, wiring->size().links);
          ASSERT_EQ(wiring->ends(link).from, at) << "seed " << seed;
          at = wiring->ends(link).to;
        }
        ASSERT_EQ(at, to) << "seed " << seed;
      }
    }
  }
}

TEST(Wiring, NoTwoLinksInUseHaveTheSameName) {
  for (int seed = 0; seed < 30; ++seed) {
    Fabric fabric{round_numbers(RandomGenerator{seed}.topology())};
    std::set<LinkId> used;
    for (NodeId from = 0; from < fabric.host_count(); ++from) {
      for (NodeId to = 0; to < fabric.host_count(); ++to) {
        for (const LinkId link : fabric.route(from, to).links) used.insert(link);
      }
    }
    std::set<std::string> names;
    for (const LinkId link : used) names.insert(fabric.link_name(link));
    EXPECT_EQ(names.size(), used.size()) << "seed " << seed;
  }
}

TEST(Wiring, LinksAreNamedByTheirEnds) {
  EXPECT_THAT(names_on_route(FatTree{{2, 2}, {1, 2}}, 0, 3),
              ElementsAre("host0>switch1.0", "switch1.0>switch2.1", "switch2.1>switch1.1",
                          "switch1.1>host3"));
  EXPECT_THAT(names_on_route(FatTree{{2}, {1}, {2}}, 0, 1),
              ElementsAre("host0>switch1.0#2", "switch1.0>host1"));
  EXPECT_THAT(names_on_route(Torus{{4, 3}}, 0, 7), ElementsAre("host0>host3", "host3>host7"));
  EXPECT_THAT(names_on_route(Torus{{4}}, 2, 2), ElementsAre("host2.inner"));
  EXPECT_THAT(names_on_route(Dragonfly{2, 1, 2, 1}, 0, 2),
              ElementsAre("host0>router0.0.0", "router0.0.0>router0.0.1", "router0.0.1>router1.0.0",
                          "router1.0.0>host2"));
}

TEST(Divisor, AgreesWithDivision) {
  constexpr int largest = std::numeric_limits<int>::max();
  RandomGenerator generator{1};
  for (int i = 0; i < 20'000; ++i) {
    const std::uint32_t by = generator.between(1, largest >> generator.between(0, 30));
    const std::uint32_t multiple = generator.between(1, largest) / by * by;
    for (const std::uint32_t number : {multiple, std::max(multiple, 1U) - 1, 0U + largest}) {
      ASSERT_EQ(number / Divisor{by}, number / by);
      ASSERT_EQ(number % Divisor{by}, number % by);
    }
  }
}

TEST(AggregationTree, StopsAtTheLowestCommonSwitch) {
  const Description description = round_numbers(FatTree{{2, 2, 2}, {1, 2, 2}});
  const auto switches = [&](const std::vector<NodeId>& hosts) {
    return aggregation_tree(description, hosts).value().switch_nodes.size();
  };
  EXPECT_EQ(switches({4, 5, 5}), 1);
  EXPECT_EQ(switches({4, 7}), 3);
  EXPECT_EQ(switches({0, 7}), 5);
  EXPECT_EQ(switches({0, 1, 2, 3, 4, 5, 6, 7}), 7);
}

TEST(AggregationTree, EveryEdgeIsOneCableAndLeadsToTheRoot) {
  for (int seed = 0; seed < 30; ++seed) {
    RandomGenerator generator{seed};
    const Description description = round_numbers(generator.fat_tree());
    Fabric fabric{description};
    const std::vector<NodeId> hosts =
        generator.several(generator.between(1, 9), 0, fabric.host_count() - 1);
    const SwitchTree tree = aggregation_tree(description, hosts).value();
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      NodeId node = hosts[i];
      for (int at = tree.leaf_of[i]; at != tree.no_parent; at = tree.parents[at]) {
        ASSERT_EQ(fabric.route(node, tree.switch_nodes[at]).links.size(), 1);
        ASSERT_EQ(fabric.route(tree.switch_nodes[at], node).links.size(), 1);
        node = tree.switch_nodes[at];
      }
      ASSERT_EQ(node, tree.switch_nodes.back());
    }
  }
}

TEST(AggregationTree, ATorusHasNone) {
  EXPECT_FALSE(aggregation_tree(round_numbers(Torus{{4}}), std::vector{0, 1}));
}

}  // namespace
}  // namespace collsim::platform
