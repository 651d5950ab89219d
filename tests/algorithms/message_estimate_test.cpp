#include "collsim/sim/analysis/message_estimate.hpp"

#include <gtest/gtest.h>

#include "algorithms/census.hpp"

namespace collsim::testing {
namespace {

TEST(MessageEstimate, CountsTheMessagesOfASmallCallExactly) {
  for (const char* name : {"bcast/binomial", "gather/linear", "allreduce/rabenseifner",
                           "allreduce/double_binary_tree(segment=16)", "alltoall/bruck"}) {
    const CollectiveSpec spec = make_spec(name, 13, 100);
    EXPECT_EQ(sim::estimate_message_count(spec), Census{spec}.messages.size()) << name;
  }
}

TEST(MessageEstimate, ComesWithinAHalfOnALargeOne) {
  for (const char* name : {"bcast/binary(segment=16)", "gather/linear", "allreduce/rabenseifner"}) {
    const CollectiveSpec spec = make_spec(name, 700, 1000);
    const auto sent = static_cast<double>(Census{spec}.messages.size());
    EXPECT_NEAR(sim::estimate_message_count(spec), sent, sent / 2) << name;
  }
}

}  // namespace
}  // namespace collsim::testing
