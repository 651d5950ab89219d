#include <array>

#include <gmock/gmock.h>

#include "collsim/core/call/memory.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

using enum Collective;
using testing::ElementsAre;
using testing::HasSubstr;
using Ints = std::array<std::int32_t, 6>;

const Datatype int32{Primitive::int32};
const Op sum{PredefinedOp::sum};
const Shape one{1, int32};
const Shape poison{-1};

/// Rank 0 of two, or of a group of two that faces one.
constexpr Membership intra{{2}, {2}, 0};
constexpr Membership inter{{2}, {1, 2}, 0};
constexpr Ints sent{1, 2, 3, 4, 5, 6};
constexpr Ints unwritten{-1, -2, -3, -4, -5, -6};
constexpr std::array<Count, 2> ones{1, 1};
constexpr std::array<Count, 2> in_a_row{0, 1};

class Boundary : public testing::Test {
 protected:
  void begin(const Call& call, Buffers buffers, const Membership& membership = intra) {
    cuts_.clear();
    plan_ = plan_call(call, membership, cuts_);
    memory_.bind(plan_, buffers);
    memory_.begin();
  }
  void begin(const Call& call) { begin(call, {send_.data(), receive_.data()}); }

  std::string error_of(const Call& call, Buffers buffers, const Membership& membership = intra) {
    try {
      begin(call, buffers, membership);
    } catch (const CallError& error) {
      EXPECT_EQ(send_, sent);
      EXPECT_EQ(receive_, unwritten);
      return error.what();
    }
    return {};
  }
  std::string error_of(const Call& call, const Membership& membership = intra) {
    return error_of(call, {send_.data(), receive_.data()}, membership);
  }

  const void* address_of(const Slice& slice) const { return memory_.read(slice, {}).data(); }

  Ints send_ = sent;
  Ints receive_ = unwritten;
  CutTable cuts_;
  Plan plan_;
  Memory memory_;
};

TEST_F(Boundary, RefusesBadCountsAndTypes) {
  constexpr std::array<Count, 2> negative{1, -3};
  EXPECT_EQ(error_of({bcast, {}, {-1, int32}}), "bcast: the count -1 is negative");
  EXPECT_EQ(error_of({allgatherv, one, {0, int32, negative, in_a_row}}),
            "allgatherv: the count -3 is negative");
  EXPECT_EQ(error_of({bcast, {}, {1}}), "bcast: the datatype is null");
  EXPECT_THAT(error_of({alltoall, {Count{1} << 58, int32}, {Count{1} << 58, int32}}),
              HasSubstr("limit of 2^60 bytes"));
  EXPECT_EQ(error_of({gatherv, one, {0, int32, ones}}),
            "gatherv: it has 0 displacements for 2 ranks");
  EXPECT_THAT(error_of({alltoallw, {0, {}, ones, in_a_row}, {0, {}, ones, in_a_row}}),
              HasSubstr("0 datatypes"));
  EXPECT_THAT(error_of({allgather, {2, int32}, one}),
              HasSubstr("8 bytes on one side and 4 on the other"));
}

TEST_F(Boundary, RefusesBadRoots) {
  EXPECT_EQ(error_of({bcast, {}, one, {}, 2}), "bcast: the root 2 is not a rank from 0 to 1");
  EXPECT_THAT(error_of({bcast, {}, one, {}, -1}), HasSubstr("the root -1"));
  EXPECT_THAT(error_of({bcast, {}, one, {}, this_root}), HasSubstr("not a rank"));
  EXPECT_THAT(error_of({bcast, {}, one, {}, null_root}), HasSubstr("not a rank"));
  EXPECT_THAT(error_of({bcast, {}, one, {}, 1}, inter), HasSubstr("from 0 to 0"));
}

TEST_F(Boundary, RefusesOpsThatDoNotFit) {
  EXPECT_EQ(error_of({allreduce, {}, one}), "allreduce: the op is null");
  EXPECT_THAT(error_of({allreduce, {}, {1, Datatype{Primitive::float32}}, Op{PredefinedOp::band}}),
              testing::AllOf(HasSubstr("band"), HasSubstr("float32")));
}

TEST_F(Boundary, RefusesFormsThatMpiLacks) {
  EXPECT_THAT(error_of({scan, {}, one, sum}, inter), HasSubstr("not defined on an inter"));
  EXPECT_THAT(error_of({allreduce, {}, one, sum, 0, true}, inter), HasSubstr("cannot be in place"));
  EXPECT_THAT(error_of({bcast, {}, one, {}, 0, true}), HasSubstr("no in-place form"));
  EXPECT_THAT(error_of({reduce, {}, one, sum, 1, true}), HasSubstr("only the root"));
}

TEST_F(Boundary, RefusesNullAndAliasedBuffers) {
  const Call call{allreduce, {}, one, sum};
  EXPECT_EQ(error_of(call, {nullptr, receive_.data()}), "allreduce: the send buffer is null");
  EXPECT_EQ(error_of(call, {send_.data(), nullptr}), "allreduce: the receive buffer is null");
  EXPECT_THAT(error_of(call, {receive_.data(), receive_.data()}), HasSubstr("call it in place"));
  EXPECT_EQ(error_of({allreduce, {}, {0, int32}, sum}, Buffers{}), "");
}

TEST_F(Boundary, DoesNotReadWhatMpiIgnores) {
  EXPECT_EQ(error_of({barrier, poison, poison, {}, -7}, Buffers{}), "");
  EXPECT_EQ(error_of({gatherv, one, poison, {}, 1}, {send_.data(), nullptr}), "");
  EXPECT_EQ(error_of({scatterv, poison, one, {}, 1}, {nullptr, receive_.data()}), "");
  EXPECT_EQ(error_of({scatter, one, poison, {}, 0, true}, {send_.data(), nullptr}), "");
  EXPECT_EQ(error_of({alltoall, poison, one, {}, 0, true}, {nullptr, receive_.data()}), "");
  EXPECT_EQ(error_of({exscan, poison, one, sum}, {send_.data(), nullptr}), "");
  EXPECT_EQ(error_of({reduce, poison, poison, {}, null_root}, {}, inter), "");
  EXPECT_EQ(error_of({gather, poison, one, {}, this_root}, {nullptr, receive_.data()}, inter), "");
}

TEST_F(Boundary, UsesContiguousDataWhereItLies) {
  constexpr std::array<Count, 2> from_two{2, 3};
  begin({allgatherv, {1, parse_datatype("indexed([1],[3],int32)")}, {0, int32, ones, from_two}});
  EXPECT_EQ(address_of(plan_.contribution), &send_[3]);
  EXPECT_EQ(address_of(plan_.result), &receive_[2]);
}

TEST_F(Boundary, PacksOtherLayoutsAndLeavesTheirHolesAlone) {
  constexpr std::array<Count, 2> backwards{4, 1};
  begin({alltoallv,
         {0, parse_datatype("resized(int32,0,8)"), ones, in_a_row},
         {0, int32, ones, backwards}});
  memory_.copy(plan_.contribution, plan_.result, {});
  EXPECT_EQ(receive_, unwritten);
  memory_.finish();
  EXPECT_THAT(receive_, ElementsAre(-1, 3, -3, -4, 1, -6));
}

TEST_F(Boundary, ReadsNewDataAtEachStart) {
  begin({allreduce, {}, {2, parse_datatype("resized(int32,0,8)")}, sum});
  send_[2] = 50;
  memory_.begin();
  memory_.reduce(plan_.contribution, plan_.contribution, plan_.result, {});
  memory_.finish();
  EXPECT_THAT(receive_, ElementsAre(2, -2, 100, -4, -5, -6));
}

TEST_F(Boundary, KeepsSlicesInsideTheirBuffersAndTheInputUnwritten) {
  begin({allreduce, {}, {2, int32}, sum});
  EXPECT_THROW(memory_.read(plan_.result.part(1, 2), {}), Fault);
  EXPECT_THROW(memory_.read(plan_.result.part(-1, 1), {}), Fault);
  EXPECT_THROW(memory_.read({BufferId::first_scratch, 4, 0, 1}, {}), Fault);
  EXPECT_THROW(memory_.write(plan_.contribution, {}), Fault);
}

}  // namespace
}  // namespace collsim
