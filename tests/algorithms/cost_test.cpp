// Steps and volumes against the formulas of the algorithms' papers.

#include <bit>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "algorithms/census.hpp"

namespace collsim::testing {
namespace {

using ::testing::ElementsAre;

/// Steps, and the bytes that the busiest rank sends.
using Cost = std::pair<Count, Count>;

// A block of a vector has this many bytes, which four or six ports can share evenly.
constexpr Count block = 12;

Cost cost_of(std::string_view name, int ranks, Count count) {
  const Census census{make_spec(name, ranks, count)};
  return {census.steps, census.max_sent};
}

int log2_up(int ranks) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
}

int ring_distance(const Census::Sent& sent, int ranks) {
  const int apart = std::abs(sent.from - sent.to);
  return std::min(apart, ranks - apart);
}

std::vector<int> longest_hop_by_step(std::string_view name, int ranks, Count count) {
  const Census census{make_spec(name, ranks, count)};
  std::vector<int> hops(census.steps);
  for (const auto& sent : census.messages)
    hops[sent.step - 1] = std::max(hops[sent.step - 1], ring_distance(sent, ranks));
  return hops;
}

#define EXPECT_COST(name, count, steps, bytes) \
  EXPECT_EQ(cost_of(name, p, count), (Cost{steps, bytes})) << p << " ranks"

TEST(Cost, RingsAndPairwiseExchangesTakeAStepForEachPeer) {
  for (const int p : {2, 7, 16}) {
    for (const char* name :
         {"allgather/ring", "allgather/pairwise_shifted", "alltoall/pairwise_shifted",
          "reduce_scatter/ring", "reduce_scatter/pairwise", "scatter/sequential"}) {
      EXPECT_COST(name, block, p - 1, (p - 1) * block) << ", " << name;
    }
    EXPECT_COST("allreduce/ring", p * block, 2 * (p - 1), 2 * block * (p - 1));
    EXPECT_COST("allreduce/segmented_ring(segment=4)", p * block, 4 * (p - 1), 2 * block * (p - 1));
    EXPECT_COST("alltoall/linear", block, 1, (p - 1) * block);
    EXPECT_COST("alltoall/windowed(window=4)", block, (p + 2) / 4, (p - 1) * block);
    EXPECT_COST("alltoall/handshake_shifted", block, 2 * (p - 1), (p - 1) * block);
    EXPECT_COST("alltoall/ordered_swap", block, 2 * p - 3, (p - 1) * block);
    EXPECT_COST("barrier/double_ring", 0, 2 * p, 0);
    EXPECT_COST("scan/linear", block, p - 1, block);
    EXPECT_COST("bcast/pipeline(segment=4)", block, p + 3 - 2, block);
    EXPECT_COST("reduce/pipeline(segment=4)", block, p + 3 - 2, block);
  }
}

TEST(Cost, NeighborExchangeHalvesTheStepsOfTheRing) {
  for (const int p : {2, 6, 16})
    EXPECT_COST("allgather/neighbor_exchange", block, p / 2, (p - 1) * block);
}

TEST(Cost, ButterfliesTakeAStepForEachBit) {
  for (const int p : {2, 8, 64}) {
    const int bits = log2_up(p);
    EXPECT_COST("allreduce/recursive_doubling", block, bits, bits * block);
    EXPECT_COST("allreduce/rabenseifner", p * block, 2 * bits, 2 * block * (p - 1));
    EXPECT_COST("allgather/recursive_doubling", block, bits, (p - 1) * block);
    EXPECT_COST("reduce_scatter/recursive_halving", block, bits, (p - 1) * block);
    EXPECT_COST("reduce_scatter/permuted_halving", block, bits, (p - 1) * block);
    EXPECT_COST("reduce_scatter/recursive_doubling", block, bits, (p * bits - p + 1) * block);
    EXPECT_COST("alltoall/pairwise_xor", block, p - 1, (p - 1) * block);
    EXPECT_COST("alltoall/bruck", block, bits, block * bits * p / 2);
    EXPECT_COST("alltoall/hypercube", block, bits, block * bits * p / 2);
    EXPECT_COST("scan/recursive_doubling", block, bits, bits * block);
    EXPECT_COST("barrier/tree", 0, 2 * bits, 0);
  }
}

TEST(Cost, AFoldAddsAStepAtEachEnd) {
  const int p = 15;
  EXPECT_COST("allreduce/recursive_doubling", block, 3 + 2, (3 + 1) * block);
  EXPECT_COST("barrier/recursive_doubling", 0, 3 + 2, 0);
}

TEST(Cost, AHigherRadixTakesAStepForEachDigit) {
  const int p = 27;
  EXPECT_COST("allreduce/recursive_multiplying(radix=3)", block, 3, 6 * block);
  EXPECT_COST("allreduce/radix_rabenseifner(radix=3)", p * block, 6, 2 * block * (p - 1));
  EXPECT_COST("allgather/bruck(radix=3)", block, 3, (p - 1) * block);
  EXPECT_COST("alltoall/bruck(radix=3)", block, 3, block * 3 * 18);
  EXPECT_COST("bcast/knomial(radix=3)", block, 3, 6 * block);
  EXPECT_COST("scatter/knomial(radix=3)", block, 3, (p - 1) * block);
  EXPECT_COST("allgather/mesh(dimensions=3)", block, 3, (p - 1) * block);
  EXPECT_COST("alltoall/mesh(dimensions=3)", block, 3, block * 3 * 18);
}

TEST(Cost, BinomialAndBineTreesAreAsShallowAsCanBeFromAnyRoot) {
  for (const char* name : {"bcast/binomial", "bcast/bine", "reduce/binomial", "reduce/bine",
                           "gather/binomial", "scatter/binomial"}) {
    for (const int p : {2, 5, 13, 16}) {
      CollectiveSpec spec = make_spec(name, p, block);
      for (spec.root = 0; spec.root < p; ++spec.root) {
        const Census census{spec};
        EXPECT_EQ(census.steps, log2_up(p)) << name << " of " << p << " at " << spec.root;
        EXPECT_EQ(census.messages.size(), p - 1) << name;
      }
    }
  }
}

TEST(Cost, CirculantGraphsAreOptimalForAnyNumberOfRanks) {
  for (int p = 2; p <= 35; ++p) {
    for (const char* name :
         {"reduce_scatter_block/circulant", "allgather/circulant", "allgather/bruck",
          "allgather/sparbit", "allgather/pat", "reduce_scatter_block/pat"}) {
      EXPECT_COST(name, block, log2_up(p), (p - 1) * block) << ", " << name;
    }
    EXPECT_COST("allreduce/circulant", p * block, 2 * log2_up(p), 2 * block * (p - 1));
    EXPECT_COST("barrier/dissemination", 0, log2_up(p), 0);
  }
}

TEST(Cost, PatTradesStepsForItsBuffer) {
  const int p = 16;
  for (const char* collective : {"allgather", "reduce_scatter_block"}) {
    for (const int trees : {1, 2, 4, 8}) {
      const std::string name = fmt::format("{}/pat(buffer={})", collective, trees * block);
      EXPECT_COST(name, block, log2_up(trees) + p / trees - 1, (p - 1) * block) << ", " << name;
      for (const auto& sent : Census{make_spec(name, p, block)}.messages)
        EXPECT_LE(sent.bytes, trees * block);
    }
  }
  EXPECT_THAT(longest_hop_by_step("allgather/pat", p, block), ElementsAre(8, 4, 2, 1));
  // With room for one block, the orders are NCCL's.
  EXPECT_THAT(longest_hop_by_step("allgather/pat(buffer=0)", 8, block),
              ElementsAre(4, 2, 1, 1, 2, 1, 1));
  EXPECT_THAT(longest_hop_by_step("reduce_scatter_block/pat(buffer=0)", 8, block),
              ElementsAre(1, 2, 1, 4, 1, 2, 1));
}

TEST(Cost, SwingHasTheStepsAndVolumeOfAButterfly) {
  const int p = 64;
  EXPECT_COST("allreduce/swing", p * block, 12, 2 * block * (p - 1));
  EXPECT_COST("allreduce/swing(dimensions=2,x=16)", p * block, 12, 2 * block * (p - 1));
  EXPECT_COST("allreduce/swing(dimensions=3)", p * block, 12, 2 * block * (p - 1));
  EXPECT_COST("allreduce/swing_latency(dimensions=2)", block, 6, 6 * block);
  EXPECT_COST("allgather/bine", block, 6 + 1, p * block);
  EXPECT_COST("reduce_scatter/bine", block, 6 + 1, p * block);
}

TEST(Cost, SwingNeedsNoFoldOnEvenSides) {
  for (int p = 2; p <= 70; p += 2)
    EXPECT_COST("allreduce/swing", p * block, 2 * log2_up(p), 2 * block * (p - 1));
  const int p = 6 * 10 * 4;
  EXPECT_COST("allreduce/swing(dimensions=2,x=12)", p * block, 2 * (4 + 5), 2 * block * (p - 1));
  EXPECT_COST("allreduce/swing(dimensions=3,x=6,y=10)", p * block, 2 * (3 + 4 + 2),
              2 * block * (p - 1));
  EXPECT_THAT(longest_hop_by_step("allreduce/swing", 24, 24 * block),
              ElementsAre(1, 1, 3, 5, 11, 11, 5, 3, 1, 1));
}

TEST(Cost, BineMovesAsManyBlocksAsTheBinomialForms) {
  for (const int p : {2, 8, 64}) {
    const int bits = log2_up(p);
    EXPECT_COST("gather/bine", block, bits, p / 2 * block);
    EXPECT_COST("scatter/bine", block, bits, (p - 1) * block);
    EXPECT_COST("alltoall/bine", block, bits, block * bits * p / 2);
  }
}

TEST(Cost, SwingAndBineHopsAreAThirdShorter) {
  EXPECT_THAT(longest_hop_by_step("allreduce/recursive_doubling", 64, block),
              ElementsAre(1, 2, 4, 8, 16, 32));
  EXPECT_THAT(longest_hop_by_step("allreduce/swing_latency", 64, block),
              ElementsAre(1, 1, 3, 5, 11, 21));
  EXPECT_THAT(longest_hop_by_step("bcast/bine", 64, block), ElementsAre(21, 11, 5, 3, 1, 1));
  EXPECT_THAT(longest_hop_by_step("scatter/bine", 64, block), ElementsAre(21, 11, 5, 3, 1, 1));
  EXPECT_THAT(longest_hop_by_step("gather/bine", 64, block), ElementsAre(1, 1, 3, 5, 11, 21));
  EXPECT_THAT(longest_hop_by_step("alltoall/bine", 64, block), ElementsAre(1, 1, 3, 5, 11, 21));
}

TEST(Cost, TorusAlgorithmsStartThroughEveryPort) {
  for (const char* name :
       {"allreduce/bucket(dimensions=2,x=4)", "allreduce/swing(dimensions=2,x=4)"}) {
    std::set<Rank> peers;
    for (const auto& sent : Census{make_spec(name, 32, 32 * block)}.messages) {
      if (sent.from == 0 && sent.step == 1) peers.insert(sent.to);
    }
    EXPECT_THAT(peers, ElementsAre(1, 3, 4, 28)) << name;
  }
}

TEST(Cost, TheBucketAlgorithmGoesAroundEachDimensionBetweenNeighbors) {
  const int p = 3 * 4 * 5;
  const CollectiveSpec spec = make_spec("allreduce/bucket(dimensions=3,x=3,y=4)", p, p * block);
  const Census census{spec};
  EXPECT_EQ(census.steps, 2 * (2 + 3 + 4));
  EXPECT_EQ(census.max_sent, 2 * block * (p - 1));
  for (const auto& sent : census.messages) {
    const auto hops = [&](int stride, int length) {
      return ring_distance({0, sent.from / stride % length, sent.to / stride % length, 0}, length);
    };
    ASSERT_EQ(hops(1, 3) + hops(3, 4) + hops(12, 5), 1) << sent.from << " to " << sent.to;
  }
}

TEST(Cost, NoRankOfADoubleTreeSendsMoreThanTheData) {
  for (int p = 2; p <= 35; ++p) {
    EXPECT_EQ(cost_of("bcast/double_binary_tree", p, block).second, block) << p;
    EXPECT_LE(cost_of("bcast/double_binary_tree", p, block).first, log2_up(p)) << p;
  }
}

TEST(Cost, TwoLevelAlgorithmsCrossBetweenNodesOnlyAsTheirInnerOneDoes) {
  const auto crossing = [](std::string_view name) {
    CollectiveSpec spec = make_spec(name, 12, block);
    spec.nodes = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    Count bytes = 0;
    for (const auto& sent : Census{spec}.messages)
      bytes += sent.from % 4 != sent.to % 4 ? sent.bytes : 0;
    return bytes;
  };
  EXPECT_EQ(crossing("bcast/two_level(across=binomial)"), 3 * block);
  EXPECT_EQ(crossing("allreduce/two_level(across=recursive_doubling)"), block * 4 * 2);
  EXPECT_EQ(crossing("allreduce/multi_leader(across=ring)"), block * 2 * 3);
  EXPECT_EQ(crossing("allgather/node_rings"), block * 12 * 3);
}

TEST(Cost, LogarithmicAlgorithmsDoLogarithmicWorkOnEachRank) {
  const int p = 1500;
  for (const char* name :
       {"allreduce/recursive_doubling", "allreduce/rabenseifner", "allreduce/circulant",
        "allgather/bruck", "allgatherv/recursive_doubling", "reduce_scatter/butterfly",
        "reduce_scatter/recursive_doubling", "bcast/scatter_doubling", "gatherv/binomial",
        "scatter/binomial"}) {
    EXPECT_LE(Census{make_spec(name, p, block)}.max_operations, 8 * log2_up(p)) << name;
  }
}

}  // namespace
}  // namespace collsim::testing
