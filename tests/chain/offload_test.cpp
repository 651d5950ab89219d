#include <gmock/gmock.h>

#include "chain/served.hpp"

namespace collsim {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string allreduce(const std::string& rest) { return "allreduce/auto ranks=4 " + rest; }
const std::string small_sum = "count=4 type=int32 op=sum ";

TEST(Sharp, StreamsFromItsThresholdIfItMay) {
  const auto how = [](const std::string& rest) { return served(allreduce(rest) + with_sharp).how; };
  EXPECT_EQ(how("count=15 type=int32 op=sum chain=sharp"), "low-latency tree");
  EXPECT_EQ(how("count=16 type=int32 op=sum chain=sharp"), "streaming tree");
  EXPECT_EQ(how("count=9000 type=float32 op=sum in_place=yes chain=sharp"), "streaming tree");
  EXPECT_EQ(how("count=16 type=int32 op=sum chain=sharp(streaming=no)"), "low-latency tree");
}

TEST(Sharp, ServesItsCollectivesWithSeveralRanksOnANode) {
  const std::string on_three_nodes = " ranks=4 nodes=0,1,2,1 chain=sharp" + with_sharp;
  for (const std::string call :
       {"barrier/auto", "bcast/auto root=3 count=21", "allgather/auto count=21 in_place=yes",
        "reduce/auto root=3 count=5 type=double_int op=minloc",
        "reduce_scatter/auto count=21 spread=uneven type=bfloat16 op=sum",
        "reduce_scatter_block/auto count=21 type=uint8 op=bxor in_place=yes"}) {
    EXPECT_EQ(served(call + on_three_nodes).served_by, "sharp");
  }
}

TEST(Sharp, SplitsALongVectorAmongTheRanksOfANode) {
  const std::string on_unequal_nodes =
      " ranks=12 nodes=0,0,0,0,0,1,1,1,1,1,1,2 chain=sharp"
      " switches=0,0,0,0,0,0,0,0,0,0,0,0/-1//yes/yes/8/2/0/0/inf/64/1e9";
  for (const std::string call :
       {"bcast/auto root=7 count=20001", "allgather/auto count=2001 in_place=yes",
        "reduce/auto root=3 count=5001 type=int32 op=sum in_place=yes",
        "allreduce/auto count=5001 type=int32 op=sum in_place=yes"}) {
    EXPECT_EQ(served(call + on_unequal_nodes).served_by, "sharp");
  }
}

TEST(Sharp, NeedsTheLockOnlyToStream) {
  const std::string without_lock = " chain=sharp switches=0,0,0,0/-1//yes/no/8/2/0/0/inf/64/1e9";
  EXPECT_EQ(first_reason(allreduce(small_sum) + without_lock), "");
  EXPECT_THAT(first_reason(allreduce("count=16 type=int32 op=sum") + without_lock),
              HasSubstr("streaming lock"));
}

TEST(Fca, DeclinesAReductionForTypeThenPayloadThenOp) {
  const auto reason = [](const std::string& rest) {
    return first_reason(allreduce(rest + " chain=fca(min_ranks=4,payload_limit=16)"));
  };
  EXPECT_THAT(reason("count=5 type=contiguous(2,int32) op=affine"), HasSubstr("datatype"));
  EXPECT_THAT(reason("count=5 type=int32 op=affine"), HasSubstr("payload"));
  EXPECT_THAT(reason("count=4 type=int32 op=affine"), HasSubstr("the op"));
  EXPECT_EQ(reason("count=4 type=int32 op=max"), "");
}

TEST(Fca, JudgesABcastByItsPackedSizeWithoutWrapping) {
  const std::string bcast = "bcast/auto ranks=4 chain=fca(min_ranks=4,payload_limit=16) ";
  EXPECT_EQ(first_reason(bcast + "count=2 type=vector(2,1,9,int32)"), "");
  EXPECT_THAT(first_reason(bcast + "count=17"), HasSubstr("payload"));
  const verify::Case wraps = verify::parse_case(bcast + "count=4294967300");
  EXPECT_THAT(
      verify::Checker{}.check(wraps, {.buffers = false}).dispatch_result.declined.at(0).reason,
      HasSubstr("payload"));
}

TEST(Fca, GathersScatteredAndEmptyBlocksOfAStridedType) {
  for (const std::string counts : {"0,0,0,0", "2,0,1,3"}) {
    EXPECT_EQ(served("allgatherv/auto ranks=4 type=vector(2,1,3,int32) scattered=yes in_place=yes "
                     "chain=fca(min_ranks=4) counts=" +
                     counts)
                  .served_by,
              "fca");
  }
}

TEST(Fca, SkipsOnlyTheBarrierOnceFinalizeHasBegun) {
  const std::string rest = " ranks=4 finalizing=yes chain=fca(min_ranks=4)";
  EXPECT_EQ(first_reason("barrier/auto" + rest), "finalize has begun");
  EXPECT_EQ(first_reason("bcast/auto count=1" + rest), "");
}

TEST(Fca, MulticastsInVersionThreeWhereThereAreSwitches) {
  const std::string call = allreduce(small_sum + "chain=fca(min_ranks=4,version=3)");
  EXPECT_EQ(served(call + with_sharp).how, "host tree and multicast");
  EXPECT_EQ(served(call).how, "host tree");
}

TEST(Fca, FallsBackOnUseMpiButNotOnAnError) {
  const std::string call = allreduce(small_sum + "in_place=yes chain=fca(min_ranks=4),ring!fca:");
  const DispatchResult fallen_back = served(call + "use_mpi@2");
  EXPECT_EQ(fallen_back.served_by, "ring");
  EXPECT_EQ(fallen_back.error, "");
  const DispatchResult failed = served(call + "error@2");
  EXPECT_EQ(failed.served_by, "fca");
  EXPECT_THAT(failed.error, HasSubstr("answered with an error"));
}

TEST(Fca, AnErrorInOneGroupsNestedCallReachesTheOtherGroup) {
  EXPECT_THAT(
      served("allreduce/auto ranks=2+2 " + small_sum + "chain=fca(min_ranks=2)!fca:error@3").error,
      HasSubstr("answered with an error"));
}

TEST(Ucc, PrefersTheHigherScoreAndThenTheNextTransport) {
  const auto dispatch_result = [](const std::string& rest) {
    return served(allreduce(rest) + with_sharp);
  };
  EXPECT_EQ(dispatch_result(small_sum + "chain=ucc").how, "sharp, low-latency tree");
  EXPECT_EQ(dispatch_result(small_sum + "chain=ucc(ucp_score=40)").how, "ucp, knomial");

  const DispatchResult product = dispatch_result("count=4 type=int32 op=prod chain=ucc");
  EXPECT_EQ(product.served_by, "ucc");
  EXPECT_EQ(product.how, "ucp, knomial");
  EXPECT_EQ(product.declined.at(0), (Decline{"ucc/sharp", "the switches do not have this op"}));

  EXPECT_THAT(dispatch_result(small_sum + "nodes=0,0,1,1 chain=ucc").how, StartsWith("ucp"));
  EXPECT_THAT(dispatch_result(small_sum + "nodes=0,0,1,1 chain=ucc(hierarchy=yes)").how,
              StartsWith("sharp"));
}

TEST(Ucc, ChangesAlgorithmAtItsThresholds) {
  const auto how = [](const std::string& call) { return served(call + " ranks=4 chain=ucc").how; };
  EXPECT_EQ(how("allreduce/auto type=int8 op=sum count=4095"), "ucp, knomial");
  EXPECT_EQ(how("allreduce/auto type=int8 op=sum count=4096"), "ucp, sra_knomial");
  EXPECT_EQ(how("bcast/auto count=32768"), "ucp, sag_knomial");
  EXPECT_EQ(served("bcast/auto count=32768 ranks=2 chain=ucc").how, "ucp, knomial");
  EXPECT_EQ(how("allgather/auto count=1023"), "ucp, knomial");
  EXPECT_EQ(how("allgather/auto count=1024"), "ucp, neighbor");
  EXPECT_EQ(served("allgather/auto count=1024 ranks=5 chain=ucc").how, "ucp, ring");
  EXPECT_EQ(how("allgatherv/auto count=1023"), "ucp, knomial");
  EXPECT_EQ(how("allgatherv/auto count=1024"), "ucp, ring");
  EXPECT_EQ(how("alltoall/auto count=128"), "ucp, bruck");
  EXPECT_EQ(how("alltoall/auto count=129"), "ucp, pairwise, all at once");
  EXPECT_EQ(served("alltoall/auto count=2000 ranks=33 chain=ucc").how,
            "ucp, pairwise, all at once");
  EXPECT_EQ(served("alltoall/auto count=2001 ranks=33 chain=ucc").how, "ucp, pairwise");
  EXPECT_EQ(served("alltoallv/auto count=1 ranks=63 chain=ucc").how, "ucp, pairwise");
  EXPECT_EQ(served("alltoallv/auto count=1 ranks=64 chain=ucc").how, "ucp, hybrid");
  EXPECT_EQ(how("bcast/auto count=32767"), "ucp, knomial");
  EXPECT_EQ(how("bcast/auto count=32768"), "ucp, sag_knomial");
}

TEST(Ucc, AllRanksDeclineWhenOneLayoutIsDerived) {
  // Only rank 1 has the derived type.
  const std::string bcast = "bcast/auto ranks=2 count=3 type=contiguous(2,int32) other_type=int32 ";
  EXPECT_THAT(served(bcast + "chain=ucc").declined.back().reason, HasSubstr("derived datatype"));
  EXPECT_EQ(served(bcast + "chain=ucc(pack=yes)").served_by, "ucc");
}

TEST(Ucc, EachFormHasItsOwnFallback) {
  const std::string alltoall =
      "alltoall/auto ranks=4 count=2 "
      "chain=ucc,linear(modes=blocking),pairwise_xor(modes=nonblocking)!ucc:post@1 mode=";
  EXPECT_EQ(served(alltoall + "blocking").served_by, "linear");
  EXPECT_EQ(served(alltoall + "nonblocking").served_by, "pairwise_xor");
}

TEST(Offloads, StackedOnesThatFailInMidFlightLeaveAnInPlaceInputWhole) {
  const DispatchResult dispatch_result =
      served(allreduce(small_sum) +
             "in_place=yes chain=ucc,sharp,fca(min_ranks=4),ring"
             "!ucc:mid_flight@1!sharp:mid_flight@switch!fca:mid_flight@all" +
             with_sharp);
  EXPECT_EQ(dispatch_result.served_by, "ring");
  EXPECT_EQ(dispatch_result.declined.size(), 3U);
}

}  // namespace
}  // namespace collsim
