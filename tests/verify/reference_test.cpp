#include "collsim/verify/reference/reference.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "collsim/core/op/reducer.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"
#include "collsim/verify/case.hpp"
#include "collsim/verify/reference/affine.hpp"
#include "collsim/verify/reference/guarded_buffer.hpp"

namespace collsim::verify {
namespace {

using Vector = std::vector<std::byte>;

/// Each rank's result, as `first-last@offset+length` in bytes, with a bar between ranks.
std::string results_of(std::string_view text) {
  const Case test = parse_case(text);
  Definition definition{test.spec};
  std::string all;
  for (EndpointId rank = 0; rank < test.spec.ranks(); ++rank) {
    for (const auto& [first, ranks, offset, length] : definition.result_of(rank)) {
      all += ranks == 1 ? fmt::format("{}", first) : fmt::format("{}-{}", first, first + ranks - 1);
      all += fmt::format("@{}+{} ", offset, length);
    }
    all += '|';
  }
  return all;
}

TEST(Definition, MovesBlocksAsTheStandardSays) {
  EXPECT_EQ(results_of("bcast ranks=3 root=1 count=2"), "1@0+2 ||1@0+2 |");
  EXPECT_EQ(results_of("gatherv ranks=3 root=2 counts=2,0,1"), "||0@0+2 2@0+1 |");
  EXPECT_EQ(results_of("scatterv ranks=3 counts=2,0,1 type=int16"), "0@0+4 ||0@4+2 |");
  EXPECT_EQ(results_of("scatter ranks=2 count=3 in_place=yes"), "|0@3+3 |");
  EXPECT_EQ(results_of("allgather ranks=2 count=3"), "0@0+3 1@0+3 |0@0+3 1@0+3 |");
  EXPECT_EQ(results_of("alltoallv ranks=2 counts=1,2,3,4"), "0@0+1 1@0+3 |0@1+2 1@3+4 |");
}

TEST(Definition, MatchesOppositeDirectionsOfAGrid) {
  EXPECT_EQ(results_of("neighbor_alltoall ranks=1 topology=cart(1p,1p) count=1"),
            "0@1+1 0@0+1 0@3+1 0@2+1 |");
  EXPECT_EQ(results_of("neighbor_alltoallv ranks=2 topology=cart(2p) counts=1,2"),
            "1@1+2 1@0+1 |0@1+2 0@0+1 |");
  // Offsets leave out the blocks of MPI_PROC_NULL.
  EXPECT_EQ(results_of("neighbor_alltoall ranks=3 topology=cart(3) count=1"),
            "1@0+1 |0@0+1 2@0+1 |1@1+1 |");
}

TEST(Definition, MatchesRepeatedEdgesOfAGraphInOrder) {
  EXPECT_EQ(results_of("neighbor_alltoall ranks=3 topology=graph([1,0,1],[0,0],[]) count=1"),
            "1@0+1 0@1+1 1@1+1 |0@0+1 0@2+1 ||");
  EXPECT_EQ(
      results_of(
          "neighbor_allgatherv ranks=3 topology=dist_graph([2],[2],[]/[],[],[1,0]) counts=1,2,3"),
      "||1@0+2 0@0+1 |");
}

TEST(Definition, ReducesAsTheStandardSays) {
  EXPECT_EQ(results_of("reduce ranks=3 root=1 count=2 op=bor"), "|0-2@0+2 ||");
  EXPECT_EQ(results_of("reduce_scatter ranks=2 counts=1,3 op=bor"), "0-1@0+1 |0-1@1+3 |");
  EXPECT_EQ(results_of("scan ranks=3 count=1 op=bor"), "0@0+1 |0-1@0+1 |0-2@0+1 |");
  EXPECT_EQ(results_of("exscan ranks=3 count=1 op=bor"), "|0@0+1 |0-1@0+1 |");
}

TEST(Definition, GivesEachGroupTheOthersData) {
  EXPECT_EQ(results_of("bcast ranks=2+2 root=1 count=1"), "||1@0+1 |1@0+1 |");
  EXPECT_EQ(results_of("scatter ranks=2+1 root=2 count=1"), "2@0+1 |2@1+1 ||");
  EXPECT_EQ(results_of("alltoall ranks=1+2 count=1"), "1@0+1 2@0+1 |0@0+1 |0@1+1 |");
  EXPECT_EQ(results_of("allreduce ranks=1+2 count=1 op=bor"), "1-2@0+1 |0@0+1 |0@0+1 |");
  EXPECT_EQ(results_of("reduce_scatter ranks=2+2 counts=1,3,3,1 op=bor"),
            "2-3@0+1 |2-3@1+3 |0-1@0+3 |0-1@3+1 |");
}

TEST(Affine, ComposesMapsAndDoesNotCommute) {
  // 2x + 3 after 5x + 7 is 10x + 17, and the other way round it is 10x + 22.
  EXPECT_EQ(compose_affine(0x0302, 0x0705, 2), 0x110aU);
  EXPECT_EQ(compose_affine(0x0705, 0x0302, 2), 0x160aU);
}

TEST(GuardedBuffer, ShowsAWriteBeforeInOrAfterTheData) {
  TypeMaps maps;
  for (const Count stray : {-1, 1, 3}) {
    GuardedBuffer buffer;
    buffer.lay_out({.type = parse_datatype("vector(2,1,2,byte)")}, Bytes{2}, maps, std::byte{0xa5});
    buffer.wipe();
    for (const Count at : {Count{0}, Count{2}, stray})
      static_cast<std::byte*>(buffer.address())[at] = {};
    Vector packed(2);
    buffer.take(packed);
    EXPECT_EQ(buffer.broken_guard(), stray);
  }
}

/// The operands of one allreduce, which the product's kernels fold in any order.
class Operands {
 public:
  Operands(std::string_view type, std::string_view op, int ranks)
      : test_{
            parse_case(fmt::format("allreduce ranks={} count=64 type={} op={}", ranks, type, op))},
        vectors_(ranks, Vector(definition_.contribution_size(0).value)) {
    for (int rank = 0; rank < ranks; ++rank) reference_.contribution(rank, vectors_[rank]);
  }

  const std::vector<Vector>& vectors() const { return vectors_; }

  /// A chain adds one operand at a time, which rounds the most; otherwise the tree is random.
  bool accepts(std::vector<Vector> left, RandomGenerator& generator, bool is_chain) {
    const Reducer reducer{test_.spec.op, test_.spec.type};
    while (left.size() > 1) {
      std::swap(left[1 + generator.below(left.size() - 1)], left.back());
      Vector& sum = left[is_chain ? 0 : generator.below(left.size() - 1)];
      reducer(left.back().data(), sum.data(), sum.data(), test_.spec.count);
      left.pop_back();
    }
    return !reference_.judge(0, left[0]);
  }

 private:
  Case test_;
  Definition definition_{test_.spec};
  Reference reference_{definition_, 1};
  std::vector<Vector> vectors_;
};

class Rounding : public testing::TestWithParam<const char*> {};

TEST_P(Rounding, IsAcceptedInEveryOrderOfReduction) {
  RandomGenerator generator{1};
  for (const char* op : {"sum", "prod"}) {
    for (const int ranks : {2, 3, 7, 33, 300, 3000}) {
      Operands operands{GetParam(), op, ranks};
      for (int order = 0; order < (ranks < 100 ? 40 : 4); ++order) {
        ASSERT_TRUE(operands.accepts(operands.vectors(), generator, order % 2 == 0)) << op << ranks;
      }
    }
  }
}

TEST_P(Rounding, DoesNotHideADroppedOrDoubledOperand) {
  RandomGenerator generator{2};
  for (const char* op : {"sum", "prod"}) {
    for (const int ranks : {2, 3, 7, 33, 300, 3000}) {
      Operands operands{GetParam(), op, ranks};
      for (int trial = 0; trial < 3; ++trial) {
        std::vector<Vector> changed = operands.vectors();
        std::swap(changed[generator.below(ranks)], changed.back());
        changed.push_back(changed.back());
        EXPECT_FALSE(operands.accepts(changed, generator, false)) << "doubled " << op << ranks;
        changed.resize(ranks - 1);
        EXPECT_FALSE(operands.accepts(changed, generator, false)) << "dropped " << op << ranks;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Floats, Rounding,
                         testing::Values("float16", "bfloat16", "float32", "float64", "long_double",
                                         "complex64", "complex128", "complex_long_double"),
                         [](const auto& type) { return type.param; });

}  // namespace
}  // namespace collsim::verify
