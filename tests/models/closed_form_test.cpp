#include <gmock/gmock.h>
#include <simgrid/forward.h>
#include <simgrid/version.h>

#include "collsim/platform/key_error.hpp"
#include "collsim/platform/network_failure.hpp"
#include "collsim/sim/network/link_meter.hpp"
#include "models/traffic.hpp"

// Links carry 1,000 bytes in a microsecond, and add one of latency.
namespace collsim::sim {
namespace {

using namespace collsim::testing;
using namespace collsim::platform;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Description star = round_numbers(Star{4});
const Description tree = round_numbers(FatTree{{2, 2}, {1, 1}});

class ModelTest : public ::testing::TestWithParam<Model> {
 protected:
  static void expect_us(const Description& description, const Traffic& traffic,
                        const std::vector<double>& expected) {
    expect_close(arrivals_us(description, GetParam(), traffic), expected);
  }
};

std::string parameter_name(const ::testing::TestParamInfo<Model>& info) {
  const std::string_view name = name_of(info.param);
  return std::string{name.substr(name.find(':') + 1)};
}

using ExactModel = ModelTest;
INSTANTIATE_TEST_SUITE_P(, ExactModel,
                         ::testing::Values(Model::flow, Model::simgrid_cm02, Model::loggp),
                         parameter_name);

TEST_P(ExactModel, ALoneMessageTakesLatencyPlusBytesOverBandwidth) {
  expect_us(tree, {{0, 1, 3000}, {0, 2, 3000, 0, 0}, {2, 3, 0, 1e-6, 1}}, {5, 12, 15});
}

TEST_P(ExactModel, ANetworkWithNothingToDoEnds) { expect_us(star, {}, {}); }

TEST_P(ExactModel, WithNoLatencyAnEmptyMessageTakesNoTime) {
  Description description = star;
  description.link.latency = {};
  expect_us(description, {{0, 1, 0}, {1, 2, 0, 0, 0}, {2, 3, 1000, 0, 1}}, {0, 0, 1});
}

TEST_P(ExactModel, AMessageToItselfTurnsRoundAtTheSwitchOrTakesTheInnerPath) {
  expect_us(star, {{1, 1, 1000}}, {3});
  expect_us(round_numbers(Torus{{4}}), {{1, 1, 1000}, {1, 1, 1000}}, {2, 2});
  Description description = star;
  description.inner = {BytesPerSecond{4e9}, Seconds{0.5e-6}};
  expect_us(description, {{1, 1, 4000}, {1, 1, 4000}, {1, 2, 1000}}, {1.5, 1.5, 3});
}

TEST_P(ExactModel, SwitchesSendAndReceive) {
  expect_us(tree, {{0, 4, 1000}, {1, 4, 1000}, {4, 6, 1000, 0, 0}, {6, 3, 1000, 0, 2}},
            {2, 2, 4, 7});
}

TEST_P(ExactModel, RailsLoadAndSizeFactorsScaleAMessage) {
  Description description = star;
  description.rails = 4;
  description.background.load = 0.5;
  description.size_factors = {{Bytes{4000}, 3, 0.25}};
  expect_us(description, {{0, 1, 2000}, {2, 3, 4000}}, {3, 14});
}

TEST_P(ExactModel, SlowLinksAndHostsSlowOnlyWhatCrossesThem) {
  Description description = tree;
  description.slow_links = {{"switch1.0>switch2.0", 0.25}};
  expect_us(description, {{0, 2, 1000}, {3, 1, 1000}}, {8, 5});
  description.slow_links = {{"switch1.0=switch2.0", 0.25}};
  expect_us(description, {{0, 2, 1000}, {3, 1, 1000}}, {8, 8});
  description = star;
  description.slow_hosts = {{1, 0.1}};
  expect_us(description, {{0, 1, 1000}, {1, 0, 1000}, {2, 3, 1000}}, {12, 12, 3});
}

TEST_P(ExactModel, AFailureStopsOnlyTheRunsThatNeedIt) {
  Description description = tree;
  description.slow_links = {{"switch2.0>switch1.1", 0}};
  description.slow_hosts = {{1, 0}};
  expect_us(description, {{2, 0, 1000}}, {5});
  for (const auto& failure : {std::pair{3, "link switch2.0>switch1.1"}, {1, "host host1"}}) {
    in_child([&] {
      Cluster cluster{description, GetParam()};
      EXPECT_THAT([&] { play({{2, 0, 8}, {0, failure.first, 8, 0, 0}}, *cluster.new_network()); },
                  ThrowsMessage<NetworkFailure>(HasSubstr(failure.second)));
      if (cluster.can_run()) expect_close(play({{2, 0, 1000}}, *cluster.new_network()), {5e-6});
    });
  }
}

using SharingModel = ModelTest;
INSTANTIATE_TEST_SUITE_P(, SharingModel, ::testing::Values(Model::flow, Model::simgrid_cm02),
                         parameter_name);

TEST_P(SharingModel, MessagesDivideALinkAndInheritItAsOthersEnd) {
  expect_us(star, {{1, 0, 1000}, {2, 0, 2000}, {3, 0, 4000}, {0, 1, 1000}}, {5, 7, 9, 3});
}

TEST_P(SharingModel, ALateMessageSlowsOneThatWasAlone) {
  expect_us(star, {{1, 0, 4000}, {2, 0, 1000, 1e-6}}, {7, 5});
}

TEST_P(SharingModel, AMessageWithHalfTheLatencyGetsTwiceTheShare) {
  expect_us(tree, {{2, 0, 3000}, {1, 0, 2000, 2e-6}}, {9, 7});
}

TEST_P(SharingModel, WhatABottleneckedMessageLeavesGoesToTheOthers) {
  expect_us(star, {{1, 0, 1000}, {2, 0, 1000}, {3, 0, 1000}, {1, 2, 2000}}, {5, 5, 5, 5});
}

TEST_P(SharingModel, ASharedInnerPathIsDivided) {
  Description description = star;
  description.inner = {BytesPerSecond{4e9}, Seconds{0.5e-6}, true};
  expect_us(description, {{1, 1, 4000}, {1, 1, 4000}, {2, 2, 4000}}, {2.5, 2.5, 1.5});
}

TEST_P(SharingModel, AStreamTakesItsShareAndDoesNotProlongTheRun) {
  Description description = star;
  description.background.streams = {{1, 0}};
  expect_us(description, {{2, 0, 1000}, {2, 3, 1000, 0, 0}}, {4, 7});
}

// LV08 and SMPI on 1 us and 10 GB/s, as SimGrid itself gives them.
TEST(StockModels, KeepTheirOwnCorrections) {
  const Description description{Star{2}, {BytesPerSecond{1e10}, Seconds{0.5e-6}}};
  const Traffic traffic{{0, 1, 65'552}};
  expect_close(arrivals_us(description, Model::simgrid_lv08, traffic), {19.7679}, 1e-5);
  expect_close(arrivals_us(description, Model::simgrid_smpi, traffic), {18.6121}, 1e-5);
}

TEST(StockModels, InfinibandDoesNotPenaliseALoneMessageOrIsRefused) {
  const Description description{Star{2}, {BytesPerSecond{1e10}, Seconds{0.5e-6}}};
#if SIMGRID_VERSION_MAJOR < 4
  expect_close(arrivals_us(description, Model::simgrid_ib, {{0, 1, 65'552}}), {18.6121}, 1e-5);
  RandomGenerator generator{3};
  EXPECT_THAT(arrivals_us(tree, Model::simgrid_ib, random_traffic(generator, 7, 200)),
              ::testing::Each(::testing::Gt(0)));
#else
  from_child([&] {
    EXPECT_THROW((Cluster{description, Model::simgrid_ib}.new_network()), InputError);
    return std::vector<double>{};
  });
#endif
}

TEST(StockModels, DeliverAnyTraffic) {
  for (const Model model : {Model::simgrid_lv08, Model::simgrid_smpi}) {
    RandomGenerator generator{3};
    EXPECT_THAT(arrivals_us(tree, model, random_traffic(generator, 7, 200)),
                ::testing::AllOf(::testing::SizeIs(200), ::testing::Each(::testing::Gt(0))));
  }
}

TEST(LogGp, AHostSendsOneMessageAtATime) {
  expect_close(arrivals_us(star, Model::loggp, {{0, 1, 1000}, {0, 2, 2000}, {0, 3, 1000}}),
               {3, 5, 6});
}

TEST(LogGp, AHostReceivesOneMessageAtATimeInOrderOfArrival) {
  expect_close(arrivals_us(tree, Model::loggp, {{2, 0, 1000}, {1, 0, 5000}, {0, 1, 1000}}),
               {8, 7, 3});
}

TEST(LogGp, LinksBetweenSwitchesAreNeverContended) {
  expect_close(arrivals_us(tree, Model::loggp, {{0, 2, 9000}, {1, 3, 9000}}), {13, 13});
}

TEST(LogGp, RefusesStreams) {
  Description description = star;
  description.background.random_streams = 1;
  EXPECT_THROW(Cluster(description, Model::loggp), KeyError);
}

TEST(LinkMeter, NamesTheBusiestLinksFirst) {
  Cluster cluster{tree, Model::loggp};
  const auto network = cluster.new_network();
  LinkMeter meter{*network, cluster.fabric()};
  expect_close(play({{0, 2, 1000}, {1, 3, 3000}}, meter), {5e-6, 7e-6});
  const std::vector<LinkUse> busiest = meter.busiest(3);
  ASSERT_EQ(busiest.size(), 3);
  EXPECT_EQ(busiest[0].name, "switch1.0>switch2.0");
  EXPECT_EQ(busiest[0].bytes, Bytes{4000});
  EXPECT_EQ(busiest[0].messages, 2);
  EXPECT_DOUBLE_EQ(busiest[0].busy.value, 4e-6);
  EXPECT_EQ(busiest[2].name, "host1>switch1.0");
  EXPECT_EQ(meter.busiest(100).size(), 6);
}

TEST(ModelNames, IgnoreCaseAndSuggestTheNearest) {
  EXPECT_EQ(model_named("SimGrid:cm02"), Model::simgrid_cm02);
  EXPECT_THAT([] { model_named("flw"); }, ThrowsMessage<InputError>(HasSubstr("\"flow\"")));
}

}  // namespace
}  // namespace collsim::sim
