#include <gmock/gmock.h>

#include "chain/rig.hpp"

namespace collsim {
namespace {

using platform::Description;
using testing::HasSubstr;

constexpr double latency = 1e-6;
constexpr double bandwidth = 1e10;
constexpr double tolerance = 1e-12;

/// Four leaves of four hosts under one spine.
Description tree(platform::Sharp sharp = {}) {
  return {.topology = platform::FatTree{{4, 4}, {1, 1}},
          .link = {BytesPerSecond{bandwidth}, Seconds{latency}},
          .sharp = sharp};
}

std::string sum(int ranks, Count count, const std::string& rest) {
  return "allreduce/auto type=float64 op=sum ranks=" + std::to_string(ranks) +
         " count=" + std::to_string(count) + " " + rest;
}

TEST(SharpTime, OneOperationClimbsToTheLowestCommonSwitchAndBack) {
  const platform::Sharp sharp;
  const double hop = latency + 8 / bandwidth;
  const double start = sharp.operation_time.value;
  const double fold = 3 * 8 / bandwidth;
  const sim::Timing one_leaf = time_on(tree(), sum(4, 1, "chain=sharp"));
  EXPECT_NEAR(one_leaf.time.value, start + 2 * hop + fold + sharp.switch_time.value, tolerance);
  EXPECT_EQ(one_leaf.messages, 8);
  const sim::Timing all = time_on(tree(), sum(16, 1, "chain=sharp"));
  EXPECT_NEAR(all.time.value, start + 4 * hop + 2 * fold + 3 * sharp.switch_time.value, tolerance);
  EXPECT_EQ(all.messages, 2 * (16 + 4));
}

TEST(SharpTime, TheWindowLimitsALongVectorOnALowLatencyTree) {
  const auto time = [](int window) {
    const platform::Sharp sharp{.window = window,
                                .operation_time = {},
                                .switch_time = {},
                                .fold_rate = platform::HostCosts::instant,
                                .streams = false};
    return time_on(tree(sharp), sum(4, 1024, "chain=sharp")).time.value;
  };
  EXPECT_NEAR(time(1), 8 * 2 * (latency + 1024 / bandwidth), tolerance);
  EXPECT_NEAR(time(8), 2 * (latency + 8 * 1024 / bandwidth), tolerance);
}

TEST(SharpTime, AStreamNearsItsShareOfTheLink) {
  const Count count = 1 << 23;
  const double ideal = 8.0 * count / (bandwidth * platform::Sharp{}.streaming_efficiency);
  EXPECT_NEAR(time_on(tree(), sum(16, count, "chain=sharp")).time.value / ideal, 1.01, 0.01);
}

TEST(SharpTime, ItsTrafficSharesLinksWithOtherTraffic) {
  Description busy = tree();
  busy.background.streams.assign(16, {0, 15});
  const std::string call = sum(16, 1 << 20, "chain=sharp");
  EXPECT_GT(time_on(busy, call).time, time_on(tree(), call).time * 1.5);
}

TEST(SharpGrants, CommunicatorsPastTheQuotaFallBack) {
  const sim::Timing timing =
      time_on(tree({.groups = 3}), sum(4, 1, "chain=sharp,ring"), {.count = 4});
  EXPECT_EQ(timing.dispatch_result.served_by, "sharp, ring");
  EXPECT_THAT(timing.dispatch_result.declined.at(0).reason, HasSubstr("quota"));
  EXPECT_EQ(timing.communicator_ends.at(0), timing.communicator_ends.at(2));
  EXPECT_GT(timing.communicator_ends.at(3), timing.communicator_ends.at(2));
}

TEST(SharpGrants, TheStreamingLockCoversASwitchOrOnlyItsPorts) {
  const auto served_by = [](std::string_view generation, int ranks, bool interleaved) {
    return time_on(tree(platform::sharp_generation(generation)),
                   sum(ranks, 1 << 14, "chain=sharp,ring"),
                   {.count = 2, .interleaved = interleaved})
        .dispatch_result.served_by;
  };
  EXPECT_EQ(served_by("quantum", 4, false), "sharp");        // A leaf each.
  EXPECT_EQ(served_by("quantum", 8, false), "sharp, ring");  // They share only the spine.
  EXPECT_EQ(served_by("quantum2", 8, false), "sharp");
  EXPECT_EQ(served_by("quantum2", 8, true), "sharp, ring");  // They share the leaves' uplinks.
}

TEST(SideBySide, CommunicatorsContendForLinksThatTheyShare) {
  const std::string call = "alltoall/pairwise_xor ranks=8 count=1000000";
  const Seconds apart = time_on(tree(), call, {.count = 2}).time;
  EXPECT_EQ(apart, time_on(tree(), call).time);
  EXPECT_GT(time_on(tree(), call, {.count = 2, .interleaved = true}).time, apart * 1.2);
}

TEST(UccTime, OnlyTheFirstCallPaysForTheContextAndTheTeam) {
  const sim::Timing timing =
      time_on(tree(), sum(4, 1, "calls=3 chain=ucc(context_time=2ms,team_time=1ms)"));
  const Seconds later = time_on(tree(), sum(4, 1, "chain=sharp")).time;
  const double agreement = 2 * (2 * latency + 8 / bandwidth);
  EXPECT_NEAR(timing.call_ends.at(0).value, 3e-3 + agreement + later.value, tolerance);
  EXPECT_NEAR((timing.call_ends.at(2) - timing.call_ends.at(0)).value, 2 * later.value, tolerance);
}

TEST(UccTime, AFailedCreationIsRememberedAndNotTriedAgain) {
  const sim::Timing timing = time_on(tree(), sum(4, 1, "calls=2 chain=ucc,ring!ucc:context@2"));
  EXPECT_GT(timing.call_ends.at(0).value, 1e-3);
  EXPECT_NEAR((timing.call_ends.at(1) - timing.call_ends.at(0)).value,
              time_on(tree(), sum(4, 1, "chain=ring")).time.value, 1e-8);
}

TEST(Safeguards, AgreementsAndTheSnapshotShowInTheTime) {
  Description platform = tree();
  platform.costs.copy_rate = BytesPerSecond{1e9};
  const auto extra = [&](const std::string& placing) {
    const auto time = [&](const std::string& chain) {
      return time_on(platform, sum(4, 100, placing + chain)).time;
    };
    return (time(" chain=sharp(resilient=yes)") - time(" chain=sharp")).value;
  };
  // On creation, before the call and after it.
  const double agreements = 3 * 2 * (2 * latency + 8 / bandwidth);
  EXPECT_NEAR(extra("in_place=no"), agreements, tolerance);
  EXPECT_NEAR(extra("in_place=yes"), agreements + 800 / 1e9, tolerance);
}

TEST(Packing, IsChargedAtTheCopyRateOnBothEnds) {
  Description platform = tree();
  platform.costs.copy_rate = BytesPerSecond{1e9};
  const auto time = [&](const std::string& type) {
    return time_on(platform, "bcast/binomial ranks=2 count=100 type=" + type).time.value;
  };
  EXPECT_NEAR(time("vector(2,1,3,int32)") - time("contiguous(2,int32)"), 2 * 800 / 1e9, tolerance);
}

}  // namespace
}  // namespace collsim
