#include "collsim/sim/symmetry/symmetry.hpp"

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/registry/registry.hpp"
#include "collsim/platform/placement.hpp"
#include "models/specs.hpp"
#include "models/traffic.hpp"

namespace collsim::sim {
namespace {

using namespace collsim::testing;
using namespace collsim::platform;

struct SymmetricRun {
  int class_size = 1;
  Timing full_timing;
  Timing timing;
};

/// Times the call in full, and from its representatives if it has any.
SymmetricRun run_symmetric_call(const Description& platform, CollectiveSpec spec,
                                const Placement& placement) {
  Cluster cluster{platform, Model::flow_exact};
  const auto hosts = place(placement, spec.ranks(), cluster.host_count());
  spec.nodes.assign_range(hosts);
  Machine machine{nullptr, platform.costs, hosts};
  const auto simulate_on = [&](LinkQuotient* links) {
    const auto network = cluster.new_network(links);
    machine.network = network.get();
    return simulate(spec, machine);
  };
  if (RankCalls{spec}.refusal()) return {};
  auto symmetry = find_symmetry(spec, Mode::blocking, machine, cluster.fabric(), [](Count) {});
  if (!symmetry) return {};
  const Timing full_timing = simulate_on(nullptr);
  machine.rank_quotient = &symmetry->ranks;
  return {symmetry->ranks.get_classes().get_class_size(), full_timing,
          simulate_on(&symmetry->links)};
}

int find_class_size(const Description& platform, Collective collective, std::string_view name,
                    int rank_count, const Placement& placement = {}) {
  const Algorithm& algorithm = find_algorithm(collective, CommunicatorKind::intra, name);
  const SymmetricRun run =
      run_symmetric_call(platform, make_spec(algorithm, rank_count, 1024), placement);
  EXPECT_NEAR(run.timing.time.value, run.full_timing.time.value, run.full_timing.time.value * 1e-9);
  return run.class_size;
}

TEST(Symmetry, IsAsLargeAsTheAlgorithmAndTheNetworkAllow) {
  using enum Collective;
  const Description platform = round_numbers(FatTree{.down = {8, 16}, .up = {1, 4}});
  EXPECT_EQ(find_class_size(platform, alltoall, "pairwise_xor", 128), 128);
  EXPECT_EQ(find_class_size(platform, alltoall, "pairwise_shifted", 128), 16);
  const Placement scattered{.policy = Placement::Policy::random, .ranks_per_node = 8};
  EXPECT_EQ(find_class_size(platform, alltoall, "pairwise_xor", 128, scattered), 8);
}

TEST(Symmetry, IsNotFoundWhereOneRankOrOneLinkDiffers) {
  using enum Collective;
  Description platform = round_numbers(FatTree{.down = {8, 128}, .up = {1, 4}});
  EXPECT_EQ(find_class_size(platform, allreduce, "recursive_doubling", 1024), 1024);
  EXPECT_EQ(find_class_size(platform, allreduce, "recursive_doubling", 1020), 1);
  platform.slow_hosts = {{77, 0.5}};
  EXPECT_EQ(find_class_size(platform, allreduce, "recursive_doubling", 1024), 1);
  // Every route is as long and as fast as before, but three uplinks are loaded unevenly.
  EXPECT_EQ(find_class_size(round_numbers(FatTree{.down = {8, 16}, .up = {1, 3}}), alltoall,
                            "pairwise_xor", 128),
            1);
}

TEST(Symmetry, ChangesNoTimeOnRandomPlatformsAndAlgorithms) {
  using enum Collective;
  const std::vector<Topology> topologies{Star{128}, FatTree{.down = {8, 16}, .up = {1, 2}},
                                         FatTree{.down = {4, 4, 8}, .up = {1, 2, 4}},
                                         Torus{{8, 4, 4}}};
  int symmetric_count = 0;
  for (int seed = 0; seed < 150; ++seed) {
    RandomGenerator generator{seed};
    Description platform = random_platform(generator);
    platform.topology = topologies[generator.between(0, 3)];
    platform.slow_hosts.clear();
    platform.background = {};
    if (generator.one_in(2)) platform.routing.policy = Routing::Policy::adaptive;
    if (!generator.one_in(3))
      platform.costs = {Seconds{2e-7}, Seconds{1e-7}, kibibytes(8), BytesPerSecond{5e9},
                        BytesPerSecond{1e10}};
    const Collective collective =
        std::array{allreduce, allgather, alltoall, reduce_scatter_block}[seed % 4];
    const auto algorithms = algorithms_for(collective, CommunicatorKind::intra);
    const Algorithm& algorithm = *algorithms[generator.between(0, int(algorithms.size()) - 1)];
    if (algorithm.is_gpu_kernel) continue;
    const int rank_count = generator.one_in(4) ? 96 : 64;
    const SymmetricRun run = run_symmetric_call(
        platform, make_spec(algorithm, rank_count, Count{384} << generator.between(0, 6)),
        {.ranks_per_node = 1 << generator.between(0, 3)});
    symmetric_count += run.class_size > 1 ? 1 : 0;
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ": " << algorithm.name);
    EXPECT_NEAR(run.timing.time.value, run.full_timing.time.value,
                run.full_timing.time.value * 1e-6);
    EXPECT_EQ(run.timing.messages, run.full_timing.messages);
  }
  EXPECT_GT(symmetric_count, 20);
}

}  // namespace
}  // namespace collsim::sim
