#include "collsim/algorithms/patterns/packing.hpp"

#include <gmock/gmock.h>

#include "algorithms/census.hpp"
#include "collsim/sim/executor/observer.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "sim/stage.hpp"

namespace collsim {
namespace {

const platform::HostCosts costs{.reduce_rate = BytesPerSecond{3}, .copy_rate = BytesPerSecond{7}};

Seconds time_of(const CollectiveSpec& spec, sim::Observer* observer) {
  sim::DelayNetwork network{[](Bytes size) { return Seconds{1} + size / BytesPerSecond{5}; }};
  const std::vector<platform::NodeId> hosts(spec.ranks());
  return sim::simulate(spec, {.network = &network, .costs = costs, .hosts = hosts}, observer).time;
}

TEST(Packing, TakesAsLongInOneStepAsBlockByBlock) {
  const std::vector<std::pair<const char*, int>> calls{
      {"alltoall/bruck(radix=3)", 23},  {"alltoall/mesh", 12},
      {"alltoall/hypercube", 16},       {"alltoall/bine", 16},
      {"alltoallv/hybrid", 11},         {"allgather/pat(buffer=200)", 21},
      {"reduce_scatter_block/pat", 21}, {"reduce_scatter/permuted_halving", 16},
      {"allreduce/swing", 22},          {"allreduce/swing(dimensions=2,x=6)", 60}};
  for (const auto& [name, ranks] : calls) {
    const CollectiveSpec spec = testing::make_spec(name, ranks, 47);
    sim::Observer sees_every_block;
    EXPECT_NEAR(time_of(spec, nullptr).value, time_of(spec, &sees_every_block).value, 1e-6) << name;
  }
}

TEST(Packing, AsksForNoBlockWhenOnlyTheTimeIsKept) {
  static int blocks_asked_for = 0;
  sim::DelayNetwork network{[](Bytes /*size*/) { return Seconds{}; }};
  const sim::Stage stage{.ranks = 1, .network = &network, .costs = costs};
  const std::vector<double> ends = stage.run([](Comm comm) -> Task {
    const auto block = [](int /*index*/) {
      ++blocks_asked_for;
      return sim::bytes(7);
    };
    algorithms::pack(comm, algorithms::PiecesBy{100, block}, comm.scratch(sim::bytes(700)));
    co_return;
  });
  EXPECT_THAT(ends, ::testing::ElementsAre(::testing::DoubleEq(100)));
  EXPECT_EQ(blocks_asked_for, 0);
}

}  // namespace
}  // namespace collsim
