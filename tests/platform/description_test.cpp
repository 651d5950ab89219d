#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "collsim/platform/fabric.hpp"
#include "collsim/platform/handover.hpp"
#include "collsim/platform/placement.hpp"
#include "collsim/platform/validate.hpp"
#include "collsim/platform/xml_export.hpp"
#include "collsim/scenarios/read_platform.hpp"
#include "platform/fixtures.hpp"

namespace collsim::platform {
namespace {

using namespace collsim::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Policy = Placement::Policy;

std::string faulty_key(const Description& description) try {
  validate(description);
  const Fabric fabric{description};
  return "none";
} catch (const KeyError& error) {
  return error.key();
}

std::string faulty_key_after(const std::function<void(Description&)>& change) {
  Description description = round_numbers(Star{4});
  change(description);
  return faulty_key(description);
}

TEST(Validate, NamesTheKeyOfABadShape) {
  const auto key = [](const Topology& shape) { return faulty_key(round_numbers(shape)); };
  EXPECT_EQ(key(Star{0}), "/hosts");
  EXPECT_EQ(key(Star{max_hosts + 1}), "/hosts");
  EXPECT_EQ(key(FatTree{}), "/down");
  EXPECT_EQ(key(FatTree{{4, -1}, {1, 2}}), "/down/1");
  EXPECT_EQ(key(FatTree{{4, 4}, {1}}), "/up");
  EXPECT_EQ(key(FatTree{{4, 4}, {1, 2}, {1}}), "/parallel");
  EXPECT_EQ(key(FatTree{{65536, 65536}, {1, 1}}), "/down");
  EXPECT_EQ(key(FatTree{{4, 4}, {1 << 30, 1 << 30}}), "/up");
  EXPECT_EQ(key(Dragonfly{5, 2, 4, 1}), "/groups");
  EXPECT_EQ(key(Dragonfly{2, 2, 4, 0}), "/hosts_per_router");
  EXPECT_EQ(key(Torus{{4, 0}}), "/dimensions/1");
  EXPECT_EQ(key(XmlFile{"a.xml"}), "/bandwidth");
  EXPECT_EQ(key(FatTree{{1024, 1024}, {1, 32}}), "none");
}

TEST(Validate, NamesTheKeyOfABadNumber) {
  using D = Description&;
  EXPECT_EQ(faulty_key_after([](D d) { d.link.bandwidth = {}; }), "/bandwidth");
  EXPECT_EQ(faulty_key_after([](D d) { d.link.latency = Seconds{NAN}; }), "/latency");
  EXPECT_EQ(faulty_key_after([](D d) { d.rails = 0; }), "/rails");
  EXPECT_EQ(faulty_key_after([](D d) { d.inner = InnerPath{}; }), "/inner/bandwidth");
  EXPECT_EQ(faulty_key_after([](D d) { d.size_factors = {{Bytes{8}}, {Bytes{8}}}; }),
            "/size_factors/1/from");
  EXPECT_EQ(faulty_key_after([](D d) { d.costs.copy_rate = {}; }), "/copy_rate");
  EXPECT_EQ(faulty_key_after([](D d) { d.slow_hosts = {{4, 0.5}}; }), "/slow_hosts/0/host");
  EXPECT_EQ(faulty_key_after([](D d) { d.slow_hosts = {{3, 2}}; }), "/slow_hosts/0/speed");
  EXPECT_EQ(faulty_key_after([](D d) { d.slow_links = {{"host9>x"}}; }), "/slow_links/0/name");
  EXPECT_EQ(faulty_key_after([](D d) { d.background.load = 1; }), "/background/load");
  EXPECT_EQ(faulty_key_after([](D d) { d.background.streams = {{0, -1}}; }),
            "/background/streams/0/to");
}

TEST(Placement, IsBlockCyclicOrListed) {
  EXPECT_THAT(place({Policy::block, 2}, 5, 8), ElementsAre(0, 0, 1, 1, 2));
  EXPECT_THAT(place({Policy::cyclic, 2}, 5, 8), ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(place({Policy::list, 2, 0, {7, 3, 7}}, 5, 8), ElementsAre(7, 7, 3, 3, 7));
}

TEST(Placement, RandomDependsOnlyOnItsSeedAndUsesAHostOnce) {
  const std::vector<NodeId> hosts = place({Policy::random, 1, 7}, 50, 100);
  EXPECT_EQ(place({Policy::random, 1, 7}, 50, 100), hosts);
  EXPECT_NE(place({Policy::random, 1, 8}, 50, 100), hosts);
  const std::set<NodeId> distinct(hosts.begin(), hosts.end());
  EXPECT_EQ(distinct.size(), 50);
  EXPECT_GE(*distinct.rbegin(), 50);
  EXPECT_LT(*distinct.rbegin(), 100);
}

TEST(Placement, RefusesMoreRanksThanSlotsAndUnknownHosts) {
  EXPECT_THAT([] { place({Policy::block, 2}, 9, 4); },
              ThrowsMessage<KeyError>(HasSubstr("more ranks than slots")));
  EXPECT_THAT([] { place({Policy::list, 1, 0, {1}}, 2, 4); },
              ThrowsMessage<KeyError>(HasSubstr("host list")));
  EXPECT_THAT([] { place({Policy::list, 1, 0, {4}}, 1, 4); },
              ThrowsMessage<KeyError>(HasSubstr("no host 4")));
}

TEST(Handover, KeepsEveryBitOfTheNetwork) {
  for (int seed = 0; seed < 10; ++seed) {
    RandomGenerator generator{seed};
    const Description description{
        .topology = seed == 0 ? XmlFile{"a \"b\".xml"} : generator.topology(),
        .link = {BytesPerSecond{generator.up_to(1e10)}, Seconds{generator.up_to(1e-6)}},
        .rails = 2,
        .inner = InnerPath{BytesPerSecond{generator.up_to(1e10)}, Seconds{1e-7}, true},
        .size_factors = {{Bytes{5}, generator.up_to(2), generator.up_to(2)}},
        .slow_links = {{"a>b", 0.1}},
        .slow_hosts = {{1, 0.3}},
        .background = {0.2, {{0, 1}}, 3, ~std::uint64_t{0}},
        .sharp = Sharp{.fold_rate = BytesPerSecond{3e9}},
        .nics = 4,
        .message_rate = generator.up_to(1e8),
        .protocols = {{Bytes{7}, Seconds{generator.up_to(1e-6)}}}};
    EXPECT_EQ(decode_description(encode_description(description)), description);
  }
  EXPECT_THROW(decode_description("{}"), InputError);
}

TEST(XmlExport, DeclinesWhatAClusterElementCannotSay) {
  Description description = round_numbers(Star{4});
  EXPECT_TRUE(to_simgrid_xml(description));
  description.slow_hosts = {{1, 0.5}};
  EXPECT_FALSE(to_simgrid_xml(description));
}

// osu_multi_lat on ABCI 2.0 (AIST, MIT licence). Only the shortest message's time is in the preset.
TEST(Presets, HdrIsNearMeasuredTimesThatItWasNotFittedTo) {
  const Description description = scenarios::read_platform("hdr", 2);
  const Seconds overheads = description.costs.send_overhead + description.costs.receive_overhead;
  Fabric fabric{description};
  for (const auto& [size, measured_us] : {std::pair{256, 1.88}, {4096, 3.42}, {65536, 9.62}}) {
    const auto [latency, transfer] = fabric.uncontended(0, 1, Bytes{size});
    EXPECT_NEAR((overheads + latency + transfer).value * 1e6, measured_us, 0.1 * measured_us);
  }
}

TEST(Presets, HoldAtLeastTenThousandHosts) {
  for (const char* const name : {"edr", "hdr", "ndr", "ethernet_100g"}) {
    EXPECT_GE(host_count(scenarios::read_platform(name, 2)).value(), 10'000) << name;
  }
}

}  // namespace
}  // namespace collsim::platform
