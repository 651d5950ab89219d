// The cost of a message in the network models alone, under the traffic of common algorithms.

#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#include "collsim/platform/placement.hpp"
#include "collsim/sim/network/cluster.hpp"

namespace collsim::sim {
namespace {

using platform::Dragonfly;
using platform::FatTree;
using platform::NodeId;

struct Pattern {
  int steps;
  /// The messages that a rank sends in a step. It starts the next step when they have arrived.
  int width;
  Rank (*partner)(Rank rank, int message, Rank ranks);
};

Rank next_rank(Rank rank, int /*message*/, Rank ranks) { return rank + 1 == ranks ? 0 : rank + 1; }
Rank flip_bit(Rank rank, int message, Rank /*ranks*/) { return rank ^ (1 << message); }
Rank flip_bits(Rank rank, int message, Rank /*ranks*/) { return rank ^ (message + 1); }
Rank first_rank(Rank /*rank*/, int /*message*/, Rank /*ranks*/) { return 0; }

struct Case {
  platform::Topology topology;
  Pattern pattern;
  Bytes size;
  Seconds spread;
  platform::Placement placement;
  Model model = Model::flow;
};

class Driver final : public Network::Listener {
 public:
  Driver(const Case& traffic, const std::vector<NodeId>& hosts, Network& network)
      : case_{traffic}, hosts_{hosts}, network_{network}, ranks_(hosts.size()) {
    std::mt19937 engine{1};
    for (Token rank = 0; rank < hosts.size(); ++rank) {
      const double fraction = std::uniform_real_distribution{}(engine);
      network.set_timer(traffic.spread * fraction, rank);
    }
  }

  void on_events(Seconds /*now*/, std::span<const Token> tokens) override {
    const auto& [steps, width, partner] = case_.pattern;
    for (const Token rank : tokens) {
      Progress& progress = ranks_[rank];
      if (--progress.awaited > 0 || progress.sent == steps * width) continue;
      for (; progress.awaited < width; ++progress.awaited) {
        const Rank to = partner(Rank(rank), progress.sent++, Rank(hosts_.size()));
        network_.transmit(platform::make_flow_key(hosts_[rank], hosts_[to]), case_.size, rank);
      }
    }
  }

 private:
  struct Progress {
    int sent = 0;
    int awaited = 1;
  };

  const Case& case_;
  const std::vector<NodeId>& hosts_;
  Network& network_;
  std::vector<Progress> ranks_;
};

void run(benchmark::State& state, const Case& traffic) {
  Cluster cluster{{.topology = traffic.topology, .link = {BytesPerSecond{12.5e9}, Seconds{5e-7}}},
                  traffic.model};
  const auto hosts = place(traffic.placement, cluster.host_count(), cluster.host_count());
  for ([[maybe_unused]] auto iteration : state) {
    const auto network = cluster.new_network();
    Driver driver{traffic, hosts, *network};
    network->run(driver);
  }
  state.counters["per_message"] = {
      1.0 * cluster.host_count() * traffic.pattern.steps * traffic.pattern.width,
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

const FatTree tree_128{{16, 8}, {1, 8}};
const FatTree tree_256{{16, 16}, {1, 8}};
const FatTree tree_1k{{32, 32}, {1, 16}};
const FatTree tree_64k{{64, 32, 32}, {1, 32, 32}};
constexpr Seconds spread{1e-5};
const platform::Placement scattered{.policy = platform::Placement::Policy::random};

BENCHMARK_CAPTURE(run, ring, Case{tree_1k, {500, 1, next_rank}, kibibytes(1)});
BENCHMARK_CAPTURE(run, ring_spread, Case{tree_256, {500, 1, next_rank}, kibibytes(4), spread});
BENCHMARK_CAPTURE(run, ring_scattered,
                  Case{tree_1k, {200, 1, next_rank}, kibibytes(1), {}, scattered});
BENCHMARK_CAPTURE(run, ring_scattered_large,
                  Case{tree_1k, {50, 1, next_rank}, mebibytes(1), spread, scattered});
BENCHMARK_CAPTURE(run, recursive_doubling, Case{tree_64k, {16, 1, flip_bit}, Bytes{8}});
BENCHMARK_CAPTURE(run, recursive_doubling_loggp,
                  Case{tree_64k, {16, 1, flip_bit}, Bytes{8}, {}, {}, Model::loggp});
BENCHMARK_CAPTURE(run, pairwise, Case{tree_1k, {1023, 1, flip_bits}, kibibytes(4)});
BENCHMARK_CAPTURE(run, pairwise_dragonfly,
                  Case{Dragonfly{4, 4, 8, 4}, {511, 1, flip_bits}, kibibytes(4)});
BENCHMARK_CAPTURE(run, linear, Case{tree_256, {1, 255, flip_bits}, kibibytes(4)});
BENCHMARK_CAPTURE(run, linear_spread, Case{tree_128, {1, 127, flip_bits}, kibibytes(64), spread});
BENCHMARK_CAPTURE(run, linear_spread_star,
                  Case{platform::Star{128}, {1, 127, flip_bits}, kibibytes(64), spread});
BENCHMARK_CAPTURE(run, incast_spread, Case{tree_64k, {1, 1, first_rank}, kibibytes(64), spread});

}  // namespace
}  // namespace collsim::sim
