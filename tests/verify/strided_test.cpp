// The strided prover, against byte-by-byte models and against the exact one.

#include <map>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "collsim/core/strided_slice.hpp"
#include "collsim/verify/check.hpp"
#include "collsim/verify/scaling/smaller_case.hpp"
#include "collsim/verify/strided/region_map.hpp"

namespace collsim::verify {
namespace {

template <class Visitor>
void for_each_byte(const StridedRange& range, Visitor visit) {
  for (Count run = 0; run < range.count; ++run) {
    for (Count byte = 0; byte < range.run; ++byte) visit(range.start + run * range.stride + byte);
  }
}

TEST(RegionMap, HoldsWhatAByteArrayHoldsAfterRandomStridedCopies) {
  constexpr Count size = 240;
  std::mt19937 random{7};
  const auto draw_below = [&](Count limit) { return static_cast<Count>(random() % limit); };
  const auto draw_range = [&](Count run, Count count) {
    const Count stride = run + draw_below(size / count - run + 1);
    return StridedRange{draw_below(size - (count - 1) * stride - run + 1), run, stride, count};
  };
  RegionEditor editor;
  for (int trial = 0; trial < 300; ++trial) {
    RegionMap regions{{{StridedRange::make_contiguous(0, size), 0, size}}};
    std::map<Count, Count> expected;
    for (Count position = 0; position < size; ++position) expected[position] = position;
    for (int step = 0; step < 5; ++step) {
      const Count count = 1 + draw_below(12);
      const Count run = 1 + draw_below(draw_below(2) == 0 ? 4 : size / count);
      const StridedRange to = draw_range(run, count);
      const bool reverses = draw_below(3) == 0;
      const AffineMap query{draw_range(run, count), reverses ? to.end() - run : to.start,
                            reverses ? -to.stride : to.stride};
      const std::map<Count, Count> before = expected;
      for_each_byte(query.range,
                    [&](Count position) { expected[query.map(position)] = before.at(position); });

      RegionMap contents;
      ASSERT_TRUE(editor.read(regions, query, contents));
      editor.write(regions, to, contents);
      std::map<Count, Count> actual;
      for (const StridedRegion& region : regions) {
        for_each_byte(region.source.range, [&](Count position) {
          EXPECT_TRUE(actual.emplace(position, region.source.map(position)).second);
        });
      }
      ASSERT_EQ(actual, expected) << "trial " << trial;
    }
  }
}

TEST(StridedProof, CoversTheAlgorithmsThatPackBlocks) {
  Checker checker;
  for (const char* call :
       {"alltoall/bruck", "alltoall/bruck(radix=3) in_place=yes", "allgather/pat",
        "allgatherv/pat spread=uneven", "reduce_scatter_block/pat(buffer=64) op=sum",
        "allreduce/swing op=sum", "allreduce/swing(dimensions=2) op=sum"}) {
    for (const int ranks : {6, 23, 32, 60}) {
      const Case test = parse_case(fmt::format("{} ranks={} count=151 type=int32", call, ranks));
      EXPECT_EQ(checker.prove_strided(test).verdict, Verdict::passed) << to_string(test);
    }
  }
}

/// In round k, a rank and the one 2^k away swap or sum every other of their remaining blocks.
/// `mutation` changes one operand of one strided step on one rank; 0 changes none.
Task reduce_scatter_by_strides(Comm comm, ReduceScatter call, int mutation) {
  const Blocks sums = comm.scratch(call.input);
  comm.copy(call.input.whole(), sums.whole());
  const Count block = call.output.length;
  for (int distance = 1, round = 0; distance < comm.size(); distance *= 2, ++round) {
    const Rank peer = comm.rank() ^ distance;
    const Count count = comm.size() / (2 * distance);
    StridedSlice outgoing{sums[peer % (2 * distance)], 2 * block * distance, count};
    StridedSlice kept{sums[comm.rank() % (2 * distance)], outgoing.stride, count};
    const Slice outbox = comm.scratch(call.output, count * block);
    const Slice inbox = comm.scratch(outbox);
    StridedSlice arrived{inbox.first(block), block, count};
    const bool is_mutated = mutation % 8 == comm.rank() && mutation / 8 % 3 == round;
    const int kind = is_mutated ? mutation / 24 : 0;
    if (kind == 1) outgoing.first = kept.first;
    if (kind == 2) kept.first.offset += 1;
    if (kind == 3) kept.stride /= 2;
    if (kind == 4) arrived = {arrived[count - 1], -block, count};
    if (kind == 5) kept.count = arrived.count = std::max<Count>(count - 1, 1);
    copy_strided(comm, outgoing, {outbox.first(block), block, count}, {});
    co_await comm.exchange(outbox, peer, inbox, peer);
    for (int i = 0; i < (kind == 6 ? 2 : 1); ++i) reduce_strided(comm, kept, arrived, {});
  }
  comm.copy(sums[comm.rank()], call.output);
}

TEST(StridedProof, NeverPassesAMutantThatTheExactCheckFails) {
  const Algorithm algorithm{{.name = "strides", .parameters = {{"mutation"}}},
                            Collective::reduce_scatter_block,
                            {},
                            AlgorithmFunction{reduce_scatter_by_strides}};
  Case test = parse_case("reduce_scatter_block ranks=8 count=3 type=int32 op=sum");
  test.spec.selection = Selection{algorithm};
  Checker checker;
  int failure_count = 0;
  for (int mutation = 0; mutation < 7 * 24; ++mutation) {
    test.spec.selection.values[0] = mutation;
    const bool is_correct = checker.check(test).verdict == Verdict::passed;
    failure_count += is_correct ? 0 : 1;
    EXPECT_EQ(checker.prove_strided(test).verdict == Verdict::passed, is_correct) << mutation;
  }
  EXPECT_GT(failure_count, 100);
  EXPECT_LT(failure_count, 6 * 24 + 1);
}

TEST(SmallerCase, KeepsTheNodeSizeThePartialNodeAndTheParity) {
  const Case test =
      parse_case("bcast/binomial ranks=20 root=19 nodes=0,0,0,1,1,1,2,2,2,3,3,3,4,4,4,5,5,5,6,6");
  EXPECT_EQ(to_string(halve_case(test).value()),
            to_string(parse_case("bcast/binomial ranks=8 root=7 nodes=0,0,0,1,1,1,6,6")));
  for (const auto& [ranks, expected] :
       {std::pair{1024, 512}, {1000, 500}, {250, 126}, {1025, 513}, {66, 34}, {62, 34}}) {
    EXPECT_EQ(halve_case(parse_case(fmt::format("bcast/binomial ranks={}", ranks)))->spec.ranks(),
              expected);
  }
}

}  // namespace
}  // namespace collsim::verify
