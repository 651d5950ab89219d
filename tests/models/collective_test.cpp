#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/registry/registry.hpp"
#include "collsim/platform/placement.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "models/specs.hpp"
#include "models/traffic.hpp"

// The models under the real executor and algorithms.
namespace collsim::sim {
namespace {

using namespace collsim::testing;
using namespace collsim::platform;

struct Job {
  Description platform;
  CollectiveSpec spec;
  Placement placement;
  std::vector<Seconds> arrivals;
};

double time_us(const Job& job, Model model) {
  return from_child([&] {
           Cluster cluster{job.platform, model};
           const auto hosts = place(job.placement, job.spec.ranks(), cluster.host_count());
           const auto network = cluster.new_network();
           const Machine machine{network.get(), job.platform.costs, hosts, job.arrivals};
           return std::vector{simulate(job.spec, machine).time.value * 1e6};
         })
      .at(0);
}

double time_us(const Description& platform, Collective collective, std::string_view name, int ranks,
               Bytes size, Model model = Model::flow) {
  const Algorithm& algorithm = find_algorithm(collective, CommunicatorKind::intra, name);
  return time_us({platform, make_spec(algorithm, ranks, size.value / 8)}, model);
}

CollectiveSpec make_random_spec(RandomGenerator& generator, int slots) {
  while (true) {
    const auto collective = static_cast<Collective>(generator.between(0, int(Collective::exscan)));
    const auto algorithms = algorithms_for(collective, CommunicatorKind::intra);
    if (algorithms.empty()) continue;
    const Algorithm& algorithm = *algorithms[generator.between(0, int(algorithms.size()) - 1)];
    CollectiveSpec spec = make_spec(algorithm, generator.between(2, std::min(slots, 24)),
                                    generator.between(1, 1 << generator.between(1, 15)));
    if (!RankCalls{spec}.refusal()) return spec;
  }
}

Job random_job(RandomGenerator& generator) {
  Job job{.platform = random_platform(generator),
          .placement = {.policy = static_cast<Placement::Policy>(generator.between(0, 2)),
                        .ranks_per_node = generator.between(1, 3)}};
  if (generator.one_in(2)) {
    job.platform.costs = {Seconds{2e-7}, Seconds{1e-7}, kibibytes(8), BytesPerSecond{5e9}};
  }
  job.spec = make_random_spec(generator, *host_count(job.platform) * job.placement.ranks_per_node);
  job.arrivals.resize(generator.one_in(2) ? job.spec.ranks() : 0);
  for (Seconds& arrival : job.arrivals) arrival = Seconds{generator.up_to(1e-5)};
  return job;
}

TEST(FlowAgreesWithCm02, OnRandomPlatformsPlacementsArrivalsAndAlgorithms) {
  for (int seed = 0; seed < 200; ++seed) {
    RandomGenerator generator{seed};
    const Job job = random_job(generator);
    const double expected = time_us(job, Model::simgrid_cm02);
    EXPECT_NEAR(time_us(job, Model::flow), expected, expected * promised_agreement)
        << "seed " << seed << ": " << to_string(job.spec.selection);
  }
}

// On a star, a message of n kilobytes takes 2 + n microseconds.
TEST(Collectives, TakeTheTimesOfTheirCostFormulas) {
  using enum Collective;
  const Description large_star = round_numbers(Star{16});
  for (const Model model : {Model::flow, Model::loggp}) {
    const auto time = [&](Collective collective, std::string_view name, int kilobytes) {
      return time_us(large_star, collective, name, 16, Bytes{1000} * kilobytes, model);
    };
    EXPECT_NEAR(time(allreduce, "recursive_doubling", 8), 4 * (2 + 8), 1e-9);
    EXPECT_NEAR(time(allreduce, "ring", 32), 2 * 15 * (2 + 2), 1e-9);
    EXPECT_NEAR(time(allreduce, "rabenseifner", 16), 2 * (4 * 2 + 15), 1e-9);
    EXPECT_NEAR(time(allgather, "ring", 3), 15 * (2 + 3), 1e-9);
    EXPECT_NEAR(time(alltoall, "pairwise_xor", 3), 15 * (2 + 3), 1e-9);
    EXPECT_NEAR(time(barrier, "dissemination", 0), 4 * 2, 1e-9);
  }
  EXPECT_NEAR(time_us(large_star, alltoall, "linear", 16, Bytes{3000}), 2 + 15 * 3, 1e-9);
}

// The expected times are those of SimGrid's own CM02 on its own fat trees.
TEST(Collectives, TakeTheTimesOfCm02OnLargeFatTrees) {
  using enum Collective;
  const auto make_tree = [](const std::vector<int>& down, const std::vector<int>& up) {
    return Description{FatTree{down, up}, {BytesPerSecond{12.5e9}, Seconds{500e-9}}};
  };
  constexpr double last_digit = 0.0005;
  EXPECT_NEAR(
      time_us(make_tree({16, 16, 16}, {1, 8, 16}), allreduce, "recursive_doubling", 4096, Bytes{8}),
      24.013, last_digit);
  EXPECT_NEAR(time_us(make_tree({32, 32, 16}, {1, 16, 32}), allreduce, "recursive_doubling", 16384,
                      Bytes{8}),
              27.015, last_digit);
  EXPECT_NEAR(time_us(make_tree({32, 32}, {1, 16}), allreduce, "ring", 1024, mebibytes(1)),
              4259.608, last_digit);
  EXPECT_NEAR(time_us(make_tree({32, 32}, {1, 16}), alltoall, "pairwise_xor", 1024, kibibytes(4)),
              2675.275, last_digit);
  EXPECT_NEAR(time_us(make_tree({16, 16}, {1, 8}), alltoall, "linear", 256, kibibytes(4)), 159.286,
              last_digit);
}

}  // namespace
}  // namespace collsim::sim
