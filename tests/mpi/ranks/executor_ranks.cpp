#include <deque>
#include <numeric>
#include <thread>

#include <gmock/gmock.h>

#include "collsim/mpi/executor/communicator.hpp"
#include "collsim/support/error.hpp"
#include "mpi/ranks/counted_allocations.hpp"

namespace collsim::mpi {
namespace {

using ::testing::Each;
using Numbers = std::vector<std::int32_t>;

Selection select(Collective collective, std::string_view name = automatic_name) {
  return parse_selection(collective, CommunicatorKind::intra, name);
}

Call sum_of(Count count, const Datatype& type = Datatype{Primitive::int32}) {
  return {.collective = Collective::allreduce,
          .receive = {count, type},
          .op = Op{PredefinedOp::sum},
          .in_place = true};
}

Call bcast_of(Count bytes) {
  return {.collective = Collective::bcast, .receive = {bytes, Datatype{Primitive::byte}}};
}

class Executor : public ::testing::Test {
 protected:
  Executor() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }

  Communicator& open(Wire wire = {}) {
    MPI_Comm_dup(MPI_COMM_WORLD, &wire.comm);
    MPI_Comm_set_errhandler(wire.comm, MPI_ERRORS_RETURN);
    return communicators.emplace_back(engine, wire, Membership{{size}, {size}, rank},
                                      std::vector<int>{});
  }

  int rank = 0;
  int size = 0;
  Engine engine;
  std::deque<Communicator> communicators;
  const Selection ring = select(Collective::allreduce, "ring");
};

TEST_F(Executor, SplitsLongMessagesIntoPieces) {
  Communicator& comm = open({.longest_piece = Bytes{8}});
  for (int length = 0; length < 34; ++length) {
    std::vector<char> expected(length);
    std::ranges::iota(expected, 'a');
    std::vector<char> data = rank == 0 ? expected : std::vector<char>(length);
    comm.call(select(Collective::bcast), bcast_of(length), {.receive = data.data()});
    EXPECT_EQ(data, expected);
  }
}

// It takes 9 GB on two ranks, so it runs only when asked for.
TEST_F(Executor, DISABLED_ReducesMoreElementsThanAnIntCounts) {
  constexpr Count count = (Count{1} << 31) + 4099;
  std::vector<std::uint8_t> data(count);
  for (Count i = 0; i < count; ++i) data[i] = static_cast<std::uint8_t>(i % 251);
  open().call(select(Collective::allreduce, "recursive_doubling"),
              sum_of(count, Datatype{Primitive::uint8}), {.receive = data.data()});
  Count wrong = 0;
  for (Count i = 0; i < count; ++i) wrong += data[i] != static_cast<std::uint8_t>(i % 251 * size);
  EXPECT_EQ(wrong, 0);
}

TEST_F(Executor, ReportsASizeMismatchOfAWholeNumberOfPieces) {
  std::array<char, 16> data{};
  for (const auto [sent, expected] : {std::array{8, 16}, std::array{16, 8}}) {
    Communicator& comm = open({.longest_piece = Bytes{8}});
    const auto call = [&, bytes = rank == 0 ? sent : expected] {
      comm.call(select(Collective::bcast, "knomial(radix=8)"), bcast_of(bytes),
                {.receive = data.data()});
    };
    if (rank == 0) {
      call();
    } else {
      EXPECT_THAT(call, ::testing::Throws<Fault>(
                            ::testing::Property(&Fault::kind, FaultKind::size_mismatch)));
    }
  }
}

TEST_F(Executor, AnErroneousCallLeavesTheCommunicatorUsable) {
  Communicator& comm = open();
  Numbers data(4, 1);
  EXPECT_THROW(comm.call(ring, sum_of(-1), {.receive = data.data()}), CallError);
  EXPECT_THAT(data, Each(1));
  comm.call(ring, sum_of(4), {.receive = data.data()});
  EXPECT_THAT(data, Each(size));
}

TEST_F(Executor, CallsInFlightMoveWhileOthersAreAwaited) {
  Communicator& first = open();
  Communicator& second = open();
  std::vector<Numbers> data;
  std::vector<Request> requests;
  for (int i = 0; i < 40; ++i) {
    data.emplace_back(1000 * i, i);
    requests.push_back(first.start(ring, sum_of(std::ssize(data[i])), {.receive = data[i].data()}));
  }
  Numbers other(10, 1);
  if (rank != 0) requests.back().wait();
  second.call(ring, sum_of(10), {.receive = other.data()});
  for (int i = 0; i < 40; ++i) {
    while (!requests[i].test()) std::this_thread::yield();
    EXPECT_EQ(data[i], Numbers(data[i].size(), i * size));
  }
}

TEST_F(Executor, PersistentRequestsMayStartInAnyOrder) {
  Communicator& comm = open();
  std::array<Numbers, 2> data{Numbers(6), Numbers(6)};
  std::array requests{comm.prepare(ring, sum_of(6), {.receive = data[0].data()}),
                      comm.prepare(ring, sum_of(6), {.receive = data[1].data()})};
  for (int round = 1; round < 4; ++round) {
    std::ranges::fill(data[0], round);
    std::ranges::fill(data[1], -round);
    requests[rank % 2].start();
    requests[1 - rank % 2].start();
    for (Request& request : requests) request.wait();
    EXPECT_THAT(data[0], Each(round * size));
    EXPECT_THAT(data[1], Each(-round * size));
  }
}

TEST_F(Executor, ThreadsShareOneEngine) {
  std::vector<std::jthread> threads;
  for (Communicator* comm : {&open(), &open(), &open()}) {
    threads.emplace_back([this, comm] {
      for (int round = 0; round < 100; ++round) {
        Numbers behind(50, round);
        Numbers ahead(7, -round);
        Request request = comm->start(ring, sum_of(50), {.receive = behind.data()});
        comm->call(ring, sum_of(7), {.receive = ahead.data()});
        request.wait();
        EXPECT_EQ(behind, Numbers(50, round * size));
        EXPECT_EQ(ahead, Numbers(7, -round * size));
      }
    });
  }
}

TEST_F(Executor, TheSteadyStateAllocatesNothing) {
  Communicator& comm = open();
  const Selection automatic = select(Collective::allreduce);
  const Datatype sparse = parse_datatype("resized(int32,0,8)");
  Call user_call = sum_of(100, sparse);
  user_call.op = Op::user("keep", [](const void*, void*, Count, const Datatype&) {}, false);
  Numbers data(200);
  Request persistent = comm.prepare(automatic, sum_of(100, sparse), {.receive = data.data()});
  const auto all_forms = [&] {
    comm.call(automatic, user_call, {.receive = data.data()});
    comm.start(ring, sum_of(200), {.receive = data.data()}).wait();
    persistent.start();
    persistent.wait();
  };
  all_forms();
  const long before = allocations;
  for (int round = 0; round < 20; ++round) all_forms();
  EXPECT_EQ(allocations, before);
}

}  // namespace
}  // namespace collsim::mpi
