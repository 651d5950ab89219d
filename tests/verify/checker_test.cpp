#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "collsim/support/error.hpp"
#include "collsim/verify/campaign/matrix.hpp"
#include "collsim/verify/campaign/samples.hpp"
#include "collsim/verify/campaign/subjects.hpp"
#include "collsim/verify/check.hpp"

namespace collsim::verify {
namespace {

using testing::HasSubstr;

TEST(Checker, PassesEveryOpOnEveryTypeAtScalarAndVectorLengths) {
  Checker checker;
  Case test = parse_case("allreduce/recursive_doubling ranks=5 op=bor");
  for (const Sample& sample : predefined_samples()) {
    test.spec.type = sample.type;
    test.spec.op = sample.op;
    for (const Count count : {1, 15, 64, 259}) {
      test.spec.count = count;
      const Outcome outcome = checker.check(test);
      ASSERT_EQ(outcome.verdict, Verdict::passed)
          << to_string(test) << to_string(outcome.failure.value_or(Failure{}));
    }
  }
}

TEST(Checker, CatchesAWrongKernelThatProvenanceCannotSee) {
  Case test = parse_case("allreduce/ring ranks=3 count=9 type=uint8 op=user_sum");
  const auto saturating = [](const void* in, void* inout, Count count, const Datatype& /*type*/) {
    auto* sums = static_cast<std::uint8_t*>(inout);
    for (Count i = 0; i < count; ++i) {
      sums[i] = static_cast<std::uint8_t>(
          std::min(255, sums[i] + static_cast<const std::uint8_t*>(in)[i]));
    }
  };
  test.spec.op = Op::user("user_sum", saturating, true);
  Checker checker;
  EXPECT_EQ(checker.check(test, {.buffers = false}).verdict, Verdict::passed);
  const Failure failure = checker.check(test).failure.value();
  EXPECT_EQ(failure.kind, FaultKind::wrong_data);
  EXPECT_EQ(failure.actual, "255");
}

TEST(Checker, SaysWhichChecksFitInMemory) {
  Checker checker;
  const auto check = [&](std::string_view settings, Bytes memory) {
    return checker.check_within(
        parse_case(fmt::format("allreduce/ring type=int32 op=sum {}", settings)), memory);
  };
  EXPECT_EQ(name_of(check("ranks=8 count=1000", mebibytes(64)).checks), "provenance and buffers");
  const Outcome proved = check("ranks=8 count=1000000000000", mebibytes(64));
  EXPECT_EQ(proved.verdict, Verdict::passed);
  EXPECT_EQ(name_of(proved.checks), "provenance");
  const Outcome too_large = check("ranks=4096 count=1000000", mebibytes(8));
  EXPECT_EQ(too_large.verdict, Verdict::unchecked);
  EXPECT_EQ(name_of(too_large.checks), "none");
  EXPECT_THAT(too_large.reason, HasSubstr("more than 8 MiB"));
  EXPECT_EQ(check("ranks=3 count=5", mebibytes(8)).verdict, Verdict::passed);
}

TEST(Checker, GivesUpAtOnceOnMoreRanksThanFit) {
  Count beats = 0;
  Checker checker{[&](Turn /*turn*/) { ++beats; }};
  const Case wide = parse_case("bcast/binomial ranks=16000000 count=1");
  EXPECT_EQ(checker.check_within(wide, gibibytes(4)).verdict, Verdict::unchecked);
  EXPECT_LT(beats, 10);
}

TEST(Checker, ProvesLargeCallsInMemoryThatFollowsTheirMessages) {
  for (const char* text : {"allreduce/rabenseifner ranks=8191 count=100000000 type=float64 op=sum",
                           "scatterv/auto ranks=20000 count=1000000 spread=uneven",
                           "allgather/bruck ranks=6000 count=1000000",
                           "bcast/knomial(radix=2,segment=1024) ranks=8 count=200000000"}) {
    EXPECT_EQ(Checker{}.check_within(parse_case(text), mebibytes(64)).verdict, Verdict::passed)
        << text;
  }
}

TEST(Checker, DoesNotRunAnAlgorithmOutsideItsPreconditions) {
  const Outcome outcome =
      Checker{}.check(parse_case("allreduce/ring ranks=2 type=int32 op=affine"));
  EXPECT_EQ(outcome.verdict, Verdict::not_applicable);
  EXPECT_EQ(outcome.reason, "ring needs a commutative op");
}

TEST(CaseText, ReadsBackAsItWasWritten) {
  for (const Algorithm* algorithm : algorithms_matching({})) {
    const Groups groups{4, algorithm->communicator == CommunicatorKind::inter ? 2 : 0};
    for (const Case& test : matrix_cases(algorithm->collective, algorithm, groups, {})) {
      const Case read = parse_case(to_string(test));
      ASSERT_EQ(to_string(read), to_string(test));
      ASSERT_EQ(read.spec.selection, test.spec.selection);
      ASSERT_EQ(read.spec.nodes, test.spec.nodes);
      ASSERT_EQ(read.spec.block_count(1, 3), test.spec.block_count(1, 3));
    }
  }
}

TEST(CaseText, ThatIsWrongIsAnInputError) {
  for (const char* text :
       {"", "bcst", "bcast/rng", "bcast rank=2", "bcast ranks=0", "bcast ranks=x", "bcast count=-1",
        "bcast ranks=2 root=2", "bcast ranks=2 nodes=0", "scan ranks=1+1 op=bor",
        "reduce type=int32", "reduce type=float32 op=affine", "gatherv ranks=2 counts=1",
        "bcast/knomial(radix=1)"}) {
    EXPECT_THROW(parse_case(text), InputError) << text;
  }
}

TEST(Matrix, CoversEveryRootFormAndModeAndCountsAroundTheRanks) {
  const Algorithm& algorithm =
      find_algorithm(Collective::reduce, CommunicatorKind::intra, "binomial");
  std::set<Count> roots;
  std::set<Count> counts;
  std::set<Mode> modes;
  std::set<std::pair<bool, bool>> forms;
  for (const Case& test : matrix_cases(Collective::reduce, &algorithm, {33}, {})) {
    const CollectiveSpec& spec = test.spec;
    roots.insert(spec.root);
    counts.insert(spec.count);
    modes.insert(test.mode);
    forms.emplace(spec.in_place, spec.op.is_commutative());
  }
  EXPECT_EQ(roots.size(), 33U);
  EXPECT_THAT(counts, testing::IsSupersetOf({0, 1, 32, 33, 34}));
  EXPECT_EQ(modes.size(), 3U);
  EXPECT_GE(forms.size(), 2U);
}

}  // namespace
}  // namespace collsim::verify
