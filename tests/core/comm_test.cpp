#include <gmock/gmock.h>

#include "collsim/core/together.hpp"
#include "sim/stage.hpp"

namespace collsim {
namespace {

using sim::bytes;
using sim::Stage;
using testing::ElementsAre;
using testing::HasSubstr;

using Members = std::vector<EndpointId>;

Members members_of(const Comm& comm) {
  Members members(comm.size());
  for (Rank rank = 0; rank < comm.size(); ++rank) members[rank] = comm.membership().local[rank];
  return members;
}

Task count_nested(Count depth, Count* finished) {
  if (depth > 1) co_await count_nested(depth - 1, finished);
  ++*finished;
}

Task count_in_a_row(Count tasks, Count* finished) {
  for (Count i = 0; i < tasks; ++i) co_await count_nested(1, finished);
}

TEST(Tasks, AMillionThatFinishAtOnceNeedNoStack) {
  for (const auto shape : {count_nested, count_in_a_row}) {
    Count finished = 0;
    Stage{1}.run([&](Comm /*comm*/) { return shape(1'000'000, &finished); });
    EXPECT_EQ(finished, 1'000'000);
  }
}

TEST(Tasks, AFaultInANestedOneStopsItsCallers) {
  const auto nested = [](Comm comm) -> Task {
    const auto inner = [](Comm same) -> Task {
      co_await same.send({}, same.rank() == 1 ? 2 : nobody);
    };
    co_await inner(comm);
    EXPECT_EQ(comm.rank(), 0);
  };
  EXPECT_EQ(Stage{}.fault_of(nested), "rank 1: bad_peer: the peer 2 is not a rank from 0 to 1");
}

Task count_letters(std::string word, Count* letters) {
  *letters += std::ssize(word);
  co_return;
}

// Compilers have miscompiled each of these forms.
TEST(Tasks, MayBeAwaitedInConditionsAndWithTemporaries) {
  struct Words {
    std::vector<std::string> all;
  };
  Count letters = 0;
  const auto forms = [](Comm comm, Count* count) -> Task {
    const auto count_all = [](Words words, Count* letter_count) -> Task {
      for (const std::string& word : words.all) co_await count_letters(word, letter_count);
    };
    if (comm.rank() == 1) co_return co_await comm.send_integer(1, 0);
    if (co_await comm.receive_integer(1)) co_await count_letters("a", count);
    co_await (*count == 1 ? count_letters("bb", count) : count_letters("wrong", count));
    co_await count_all({.all = {std::string(40, 'c'), "dddd"}}, count);
    co_await [word = std::string(80, 'e'), count] { return count_letters(word, count); }();
  };
  Stage{2}.run([&](Comm comm) { return forms(comm, &letters); });
  EXPECT_EQ(letters, 127);
}

TEST(Requests, AreWaitedForOldestFirst) {
  sim::DelayNetwork network{[](Bytes size) { return size / BytesPerSecond{1}; }};
  const auto window = [](Comm comm) -> Task {
    Requests requests = comm.requests();
    for (const Count size : {20, 10, 40, 30}) {
      requests.add(comm.rank() == 0 ? comm.start_send(bytes(size), 1)
                                    : comm.start_receive(bytes(size), 0));
    }
    requests.add(comm.start_send({}, nobody));
    const auto& self = static_cast<const sim::SimulatedEndpoint&>(comm.endpoint());
    std::vector<double> times;
    while (requests.size() > 0) {
      co_await requests.wait_oldest();
      times.push_back(self.clock().value);
    }
    EXPECT_THAT(times, ElementsAre(20, 20, 40, 40));
  };
  Stage{.network = &network}.run(window);
}

TEST(Requests, AStaleCopyIsCaughtAfterItsRecordIsReused) {
  const auto stale = [](Comm comm) -> Task {
    const Request first = comm.start_send({}, 0);
    co_await comm.receive({}, 0);
    co_await comm.wait(first);
    static_cast<void>(comm.start_send({}, 0));
    co_await comm.wait(first);
  };
  EXPECT_THAT(Stage{1}.fault_of(stale), HasSubstr("misuse: a request is waited for twice"));
}

Task pass_integer(Comm comm, Count value, bool is_late) {
  if (is_late) co_await comm.exchange({}, comm.rank(), {}, comm.rank());
  if (comm.rank() == 0) co_return co_await comm.send_integer(value, 1);
  const Count got = co_await comm.receive_integer(0);
  EXPECT_EQ(got, value);
}

TEST(Branches, MatchOnlyTheSameBranchOfThePeer) {
  sim::DelayNetwork network{[](Bytes /*size*/) { return Seconds{1}; }};
  const auto crossing = [](Comm comm) {
    return together(comm, pass_integer(comm, -(Count{1} << 62), comm.rank() == 0),
                    pass_integer(comm, 7, comm.rank() == 1));
  };
  EXPECT_THAT(Stage{.network = &network}.run(crossing), ElementsAre(2, 2));
}

Task nest_branches(Comm comm, int depth) {
  if (depth > 0) co_await together(comm, Task{}, nest_branches(comm, depth - 1));
}

TEST(Branches, NestFiveDeepAndNoDeeper) {
  EXPECT_EQ(Stage{1}.fault_of([](Comm comm) { return nest_branches(comm, 5); }), "");
  EXPECT_THAT(Stage{1}.fault_of([](Comm comm) { return nest_branches(comm, 6); }),
              HasSubstr("misuse"));
}

/// The lengths differ, so a message that matched another branch's would be a size mismatch.
Task exchange_in_branch(Comm comm, Count length) {
  const Rank peer = 1 - comm.rank();
  if (length % 2 == comm.rank()) co_await comm.receive_integer(peer);
  if (length % 2 != comm.rank()) co_await comm.send_integer(length, peer);
  co_await comm.exchange(comm.scratch({}, length), peer, comm.scratch({}, length), peer);
}

Task run_channels(Comm comm, int channel_count) {
  Branches channels{comm};
  for (Count channel = 0; channel < channel_count; ++channel) {
    const Count length = 3 * channel;
    channels.add(together(comm, exchange_in_branch(comm, length),
                          together(comm, exchange_in_branch(comm, length + 1),
                                   exchange_in_branch(comm, length + 2))));
  }
  co_await channels.run();
}

TEST(Branches, SixtyFourWithNestedOnesMatchOnlyTheirOwnMessages) {
  EXPECT_EQ(Stage{2}.fault_of([](Comm comm) { return run_channels(comm, 64); }), "");
  EXPECT_THAT(Stage{2}.fault_of([](Comm comm) { return run_channels(comm, 65); }),
              HasSubstr("exceeds the limit of 64"));
}

TEST(Branches, EveryIdentifierLeadsBackToItsParent) {
  for (const int parent : {0, 1, 7, 8, 63, 456}) {
    for (int branch = 0; branch < max_branches; ++branch) {
      const int child = make_branch_id(static_cast<BranchId>(parent), branch);
      if (child >= branch_id_count) continue;
      EXPECT_EQ(get_parent_branch_id(static_cast<BranchId>(child)), parent);
    }
  }
}

TEST(Branches, NoneAtAllFinishAtOnce) {
  const auto none = [](Comm comm) -> Task {
    Branches branches{comm};
    co_await branches.run();
  };
  EXPECT_EQ(Stage{1}.fault_of(none), "");
}

TEST(Subgroups, RenumberTheirRanksAndNest) {
  Stage{10}.run([](Comm comm) {
    if (comm.rank() != 7) return Task{};
    const Comm odd = comm.subgroup(1, 5, 2);
    EXPECT_EQ(odd.rank(), 3);
    EXPECT_EQ(members_of(odd), (Members{1, 3, 5, 7, 9}));
    EXPECT_EQ(members_of(odd.subgroup(3, 2, -3)), (Members{7, 1}));
    EXPECT_THROW(comm.subgroup(0, 5, 2), Fault);
    EXPECT_THROW(comm.subgroup(7, 4), Fault);
    return Task{};
  });
}

TEST(Nodes, AreNumberedByTheirLowestRank) {
  Stage{.ranks = 6, .nodes = {8, 3, 8, 5, 3, 5}}.run([](Comm comm) {
    if (comm.rank() != 4) return Task{};
    EXPECT_EQ(members_of(comm.node()), (Members{1, 4}));
    EXPECT_EQ(members_of(comm.across_nodes()), (Members{2, 4, 5}));
    EXPECT_EQ(comm.across_nodes().rank(), 1);
    EXPECT_TRUE(comm.nodes().is_uniform());
    EXPECT_FALSE(comm.nodes().is_consecutive());
    EXPECT_EQ(comm.subgroup(3, 3).nodes().node_count(), 2);
    return Task{};
  });
}

TEST(Slices, BlocksPutTheLongerOnesFirst) {
  const Blocks blocks{bytes(20).part(5, 8), 3};
  EXPECT_EQ(blocks[0], bytes(20).part(5, 3));
  EXPECT_EQ(blocks[2], bytes(20).part(11, 2));
  EXPECT_THROW(blocks[3], Fault);
  EXPECT_THROW(blocks[-1], Fault);
}

TEST(Slices, SegmentsHoldWholeElementsAndAtLeastOne) {
  const Slice doubles{.unit = 8, .length = 5};
  EXPECT_EQ(Segments(doubles, Bytes{20}).count(), 3);
  EXPECT_EQ(Segments(doubles, Bytes{20})[2], doubles.part(4, 1));
  EXPECT_EQ(Segments(doubles, Bytes{1}).count(), 5);
  EXPECT_EQ(Segments(doubles, Bytes{0}).count(), 1);
  EXPECT_EQ(Segments(doubles.first(0), Bytes{8}).count(), 0);
}

}  // namespace
}  // namespace collsim
