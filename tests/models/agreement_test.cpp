#include <fmt/format.h>

#include "collsim/platform/handover.hpp"
#include "collsim/sim/network/flow/flow_network.hpp"
#include "models/traffic.hpp"

namespace collsim::sim {
namespace {

using namespace collsim::testing;
using platform::Description;
using platform::NodeId;

std::vector<double> with_solver(const Description& description, SolverChoice solver,
                                const Traffic& traffic) {
  return from_child([&] {
    const Cluster cluster{description, Model::flow};
    return play(traffic, *make_flow_network(cluster.fabric(), solver));
  });
}

void expect_flow_agrees_with_cm02(const Description& description, const Traffic& traffic) {
  const std::vector<double> expected = from_child(
      [&] { return play(traffic, *Cluster{description, Model::simgrid_cm02}.new_network()); });
  for (const SolverChoice solver :
       {SolverChoice::exact, SolverChoice::components, SolverChoice::bottlenecks}) {
    SCOPED_TRACE(fmt::format("solver {}", static_cast<int>(solver)));
    expect_close(with_solver(description, solver, traffic), expected, promised_agreement);
  }
}

std::string make_random_link(RandomGenerator& generator, int link) {
  constexpr std::array policies{"SHARED", "SHARED", "SPLITDUPLEX", "FATPIPE"};
  int megabytes_per_second = 500 * generator.between(1, 8);
  const int nanoseconds = generator.one_in(4) ? 0 : generator.between(1, 3000);
  // Where a fat pipe or a link without latency ties with another link, CM02's rounding decides.
  if (link % 4 == 3 || nanoseconds == 0) megabytes_per_second += link + 1;
  return fmt::format("<link id='l{}' bandwidth='{}MBps' latency='{}ns' sharing_policy='{}'/>\n",
                     link, megabytes_per_second, nanoseconds, policies[link % 4]);
}

/// Arbitrary routes over a few links of every kind. A route may cross a link twice.
std::string random_zone(RandomGenerator& generator, NodeId hosts) {
  std::string zone = R"(<zone id="z" routing="Full">)";
  for (NodeId host = 0; host < hosts; ++host) {
    zone += fmt::format("<host id='h{}' speed='1Gf'/>\n", host);
  }
  const int links = generator.between(4, 12);
  for (int link = 0; link < links; ++link) zone += make_random_link(generator, link);
  for (NodeId from = 0; from < hosts; ++from) {
    for (NodeId to = 0; to < hosts; ++to) {
      if (from == to && generator.one_in(2)) continue;
      zone += fmt::format("<route src='h{}' dst='h{}' symmetrical='NO'>", from, to);
      for (const int link : generator.several(generator.between(1, 4), 0, links - 1)) {
        const auto* const direction = link % 4 != 2 ? "NONE" : generator.one_in(2) ? "UP" : "DOWN";
        zone += fmt::format("<link_ctn id='l{}' direction='{}'/>", link, direction);
      }
      zone += "</route>\n";
    }
  }
  return zone + "</zone>";
}

Traffic make_spread_alltoall(RandomGenerator& generator, const Description& description) {
  const NodeId ranks = std::min(platform::host_count(description).value(), 32);
  std::vector<double> arrivals(ranks);
  for (double& arrival : arrivals) arrival = generator.up_to(1e-5);
  Traffic traffic;
  for (NodeId from = 0; from < ranks; ++from) {
    for (NodeId to = 0; to < ranks; ++to) {
      traffic.push_back({from, to, 65536, std::max(arrivals[from], arrivals[to])});
    }
  }
  return traffic;
}

TEST(FlowAgreesWithCm02, OnRandomGeneratedPlatforms) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomGenerator generator{seed};
    const Description description = random_platform(generator);
    SCOPED_TRACE(platform::encode_description(description));
    const NodeId nodes = platform::Fabric{description}.endpoint_count();
    expect_flow_agrees_with_cm02(description,
                                 random_traffic(generator, nodes, generator.between(1, 400)));
  }
}

TEST(FlowAgreesWithCm02, OnRandomXmlPlatforms) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomGenerator generator{seed};
    const NodeId hosts = generator.between(2, 7);
    const TemporaryFile file{platform_xml(random_zone(generator, hosts))};
    Description description = file.platform();
    if (generator.one_in(3))
      description.slow_links = {{fmt::format("l{}", generator.between(0, 3)), 0.3}};
    expect_flow_agrees_with_cm02(description,
                                 random_traffic(generator, hosts, generator.between(1, 150)));
  }
}

TEST(FlowAgreesWithCm02, OnClustersWithBackbonesLimitersAndCoordinates) {
  const std::string cluster =
      "<cluster id='c' prefix='n' suffix='' radical='0-7' speed='1Gf' "
      "bw='1GBps' lat='1us' ";
  const std::vector<std::string> platforms{
      cluster + "bb_bw='3GBps' bb_lat='2us'/>",
      cluster + "bb_bw='500MBps' bb_sharing_policy='FATPIPE' sharing_policy='SHARED'/>",
      cluster + "limiter_link='1500MBps' loopback_bw='5GBps' loopback_lat='0s'/>",
      cluster + "topology='FAT_TREE' topo_parameters='2;4,2;1,2;1,1' sharing_policy='SHARED'/>",
      R"(<zone id="v" routing="Vivaldi">
           <peer id="a" speed="1Gf" coordinates="0 0 0.01" bw_in="1GBps" bw_out="200MBps"/>
           <peer id="b" speed="1Gf" coordinates="0.03 0 0" bw_in="2GBps" bw_out="1GBps"/>
         </zone>)"};
  for (const std::string& elements : platforms) {
    SCOPED_TRACE(elements);
    RandomGenerator generator{1};
    const TemporaryFile file{platform_xml(elements)};
    const NodeId hosts = elements.starts_with("<cluster") ? 8 : 2;
    expect_flow_agrees_with_cm02(file.platform(), random_traffic(generator, hosts, 100));
  }
}

TEST(FlowSolvers, AgreeOnAllToAllsWithSpreadArrivals) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomGenerator generator{seed};
    const Description description = random_platform(generator);
    const Traffic traffic = make_spread_alltoall(generator, description);
    const auto expected = with_solver(description, SolverChoice::components, traffic);
    expect_close(with_solver(description, SolverChoice::exact, traffic), expected, 1e-8);
    expect_close(with_solver(description, SolverChoice::bottlenecks, traffic), expected, 1e-8);
  }
}

TEST(FlowSolvers, TheApproximateOneEndsAllToAllsWithinOnePercent) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomGenerator generator{seed};
    const Description description = random_platform(generator);
    const Traffic traffic = make_spread_alltoall(generator, description);
    const auto exact = with_solver(description, SolverChoice::exact, traffic);
    const auto approximate = with_solver(description, SolverChoice::approximate, traffic);
    EXPECT_GT(std::ranges::min(approximate), 0);
    EXPECT_NEAR(std::ranges::max(approximate) / std::ranges::max(exact), 1, 0.01);
  }
}

TEST(Cluster, ReuseChangesNoDigit) {
  RandomGenerator generator{5};
  const Description description = round_numbers(platform::FatTree{{4, 4}, {1, 2}});
  const Traffic traffic = random_traffic(generator, 16, 300);
  for (const Model model : {Model::flow, Model::loggp}) {
    in_child([&] {
      Cluster cluster{description, model};
      const std::vector<double> first = play(traffic, *cluster.new_network());
      play({{0, 1, 1, 1e6}}, *cluster.new_network());
      ASSERT_TRUE(cluster.can_run());
      EXPECT_EQ(play(traffic, *cluster.new_network()), first);
      ASSERT_TRUE(Cluster::can_build(description, model));
      EXPECT_EQ(play(traffic, *Cluster{description, model}.new_network()), first);
    });
  }
}

TEST(Cluster, AStockModelUsesUpItsProcess) {
  in_child([] {
    const Description description = round_numbers(platform::Star{2});
    Cluster cluster{description, Model::simgrid_cm02};
    EXPECT_TRUE(cluster.can_run());
    const auto network = cluster.new_network();
    EXPECT_FALSE(cluster.can_run());
    EXPECT_FALSE(Cluster::can_build(description, Model::simgrid_cm02));
    EXPECT_TRUE(Cluster::can_build(description, Model::flow));
  });
}

}  // namespace
}  // namespace collsim::sim
