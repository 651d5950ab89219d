#include "collsim/core/chain/chain.hpp"

#include <gmock/gmock.h>

#include "chain/served.hpp"
#include "collsim/core/together.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

const std::string sum_of_four = "allreduce/auto ranks=4 count=4 type=int32 op=sum";

Task calls_itself(Comm comm, Allreduce call) { return dispatch(comm, Collective::allreduce, call); }

Task calls_in_pairs(Comm comm, Barrier call) {
  co_await dispatch(comm.subgroup(comm.rank() / 2 * 2, 2), Collective::barrier, call);
  co_await dispatch(comm.subgroup(comm.rank() % 2, 2, 2), Collective::barrier, call);
}

Task calls_side_by_side(Comm comm, Barrier /*call*/) {
  const Bcast nothing{Slice{}, 0};
  co_await together(comm, dispatch(comm, Collective::bcast, nothing), Task{});
  co_await run(parse_selection(Collective::barrier, CommunicatorKind::intra, "dissemination"), comm,
               {Collective::barrier, Barrier{}});
}

// They are for four ranks only, so that nested calls and the matrix pass them by.
constexpr Precondition four_ranks{"four ranks",
                                  [](const Facts& facts) { return facts.ranks == 4; }};
const Registration recursive{
    calls_itself, {.name = "calls_itself", .serves = {{Collective::allreduce}}, .same_bits = true}};
const Registration paired{
    calls_in_pairs, {.name = "in_pairs", .serves = {{Collective::barrier}}, .needs = {four_ranks}}};
const Registration branching{calls_side_by_side,
                             {.name = "side_by_side", .serves = {{Collective::barrier}}}};

TEST(Chain, TheFirstWillingLinkServesAndThoseBeforeItSayWhyNot) {
  const DispatchResult dispatch_result = served(sum_of_four + " chain=sharp,fca,ring,auto");
  EXPECT_EQ(dispatch_result.served_by, "ring");
  EXPECT_THAT(dispatch_result.declined,
              ElementsAre(Decline{"sharp", "the platform has no switches that reduce"},
                          Decline{"fca", "it is set up only for 64 ranks or more"}));
}

TEST(Chain, WhatEveryLinkDeclinesGoesToAuto) {
  const DispatchResult dispatch_result =
      served("allreduce/auto ranks=4 count=4 type=uint32 op=affine chain=ring");
  EXPECT_THAT(dispatch_result.declined, ElementsAre(Decline{"ring", "it needs a commutative op"}));
  const auto [outermost, nested] = cut(dispatch_result.served_by, ' ');
  EXPECT_NO_THROW(find_algorithm(Collective::allreduce, CommunicatorKind::intra, outermost));
  EXPECT_NE(outermost, automatic_name);
}

TEST(Chain, RulesHaveInclusiveBounds) {
  const auto reason = [](const std::string& rule) {
    return first_reason(sum_of_four + " chain=ring(" + rule + ")");
  };
  EXPECT_EQ(reason("min_size=16,max_size=16B,min_ranks=4,max_ranks=4"), "");
  EXPECT_EQ(reason("collectives=bcast+allreduce,modes=blocking"), "");
  EXPECT_THAT(reason("min_size=17"), HasSubstr("min_size"));
  EXPECT_THAT(reason("max_size=15"), HasSubstr("max_size"));
  EXPECT_THAT(reason("min_ranks=5"), HasSubstr("min_ranks"));
  EXPECT_THAT(reason("max_ranks=3"), HasSubstr("max_ranks"));
  EXPECT_THAT(reason("collectives=bcast"), HasSubstr("other collectives"));
  EXPECT_THAT(reason("modes=nonblocking"), HasSubstr("other modes"));
}

TEST(Chain, NestedCallsGoThroughItAndAreReported) {
  const DispatchResult dispatch_result = served(
      "reduce_scatter/auto ranks=4 count=2 type=int32 op=sum "
      "chain=sharp(collectives=reduce+scatterv),reduce_then_scatter,linear" +
      with_sharp);
  EXPECT_EQ(dispatch_result.served_by, "reduce_then_scatter (reduce: sharp, scatterv: linear)");
  EXPECT_THAT(dispatch_result.declined,
              testing::Contains(Decline{"sharp", "it does not offer this collective", "scatterv"}));
}

TEST(Chain, EachGroupOfAnInterCommunicatorOffloadsItsOwnNestedCalls) {
  const DispatchResult dispatch_result =
      served("allreduce/auto ranks=2+2 count=4 type=int32 op=sum chain=sharp" + with_sharp);
  EXPECT_THAT(dispatch_result.served_by, HasSubstr("reduce: sharp"));
  EXPECT_EQ(dispatch_result.declined.front(),
            (Decline{"sharp", "it serves no inter-communicator"}));
}

TEST(Chain, AFallbackThatCallsItselfStillEnds) {
  EXPECT_THAT(served(sum_of_four + " chain=calls_itself").served_by, HasSubstr("calls_itself ("));
}

TEST(Chain, SwitchesServeNeitherSubgroupsNorBranches) {
  const auto reasons = [](const std::string& links) {
    return served("barrier/auto ranks=4 chain=" + links + with_sharp).declined;
  };
  EXPECT_THAT(reasons("in_pairs,sharp"),
              testing::Contains(Field(&Decline::reason, "this subgroup has no tree")));
  EXPECT_THAT(reasons("side_by_side,sharp"),
              testing::Contains(Field(&Decline::reason, HasSubstr("runs beside another"))));
}

TEST(Chain, AnEmptyShmemReductionAsksNoLink) {
  const DispatchResult dispatch_result =
      served("allreduce/auto ranks=4 type=int32 op=sum chain=shmem:ucc");
  EXPECT_EQ(dispatch_result.served_by, "shmem");
  EXPECT_THAT(dispatch_result.declined, IsEmpty());
}

TEST(ChainText, RoundTrips) {
  const std::string text = "fca(min_ranks=2,radix=3),sharp,auto!sharp:post@1!fca:error@all";
  EXPECT_EQ(to_string(parse_chain(text)), text);
  EXPECT_EQ(to_string(parse_chain(" sharp , ring( max_size = 4 KiB )")),
            "sharp,ring(max_size=4KiB)");
}

TEST(ChainText, MistakesAreNamed) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "from 1 to"},
           {"shrap", "did you mean \"sharp\"?"},
           {"fca(radx=2)", "did you mean \"radix\"?"},
           {"fca(radix=1)", "at least 2"},
           {"fca(radix=2,radix=3)", "one value"},
           {"fca(radix=2", "closing bracket"},
           {"ring(min_size=2,max_size=1)", "no call"},
           {"ring(collectives=allreduec)", "did you mean \"allreduce\"?"},
           {"sharp!fca:init@all", "not in the chain"},
           {"sharp!sharp:error@all", "has no stage error"},
           {"fca!fca:init@switch", "uses no switch"},
           {"fca!fca:init@leaf", "a rank, \"all\" or \"switch\""}}) {
    EXPECT_THAT([&links = text] { Chain{parse_chain(links)}; },
                ThrowsMessage<InputError>(HasSubstr(message)))
        << text;
  }
}

}  // namespace
}  // namespace collsim
