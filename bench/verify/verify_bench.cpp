// What checking costs, as ratios of CPU time within one run.

#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/cluster.hpp"
#include "collsim/verify/check.hpp"

namespace {

using namespace collsim;

/// Of this process and of the children that it has waited for.
double cpu_seconds() {
  double total = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval time : {usage.ru_utime, usage.ru_stime}) {
      total += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
    }
  }
  return total;
}

template <class Work>
double cost_of(Work work) {
  const double start = cpu_seconds();
  work();
  return cpu_seconds() - start;
}

void require_pass(const verify::Outcome& outcome) {
  if (outcome.verdict != Verdict::passed) throw std::runtime_error{"a case did not pass"};
}

void check_under_smpirun(int cases) {
  const std::string command = fmt::format(
      "cd '{}' && smpirun -quiet -no-privatize -np 16 -platform check_loop.xml "
      "--log=root.thres:warning --cfg=smpi/allreduce:rdb --cfg=smpi/simulate-computation:no "
      "--cfg=network/model:CM02 --cfg=network/crosstraffic:0 ./libcheck_loop.so {}",
      CHECK_LOOP_DIRECTORY, cases);
  if (std::system(command.c_str()) != 0) throw std::runtime_error{"smpirun failed"};
}

/// Recursive doubling on 16 ranks, with 1 to 64 ints. smpirun's start-up is not counted.
void cases_per_second(benchmark::State& state, verify::Checks checks) {
  constexpr int their_cases = 64 * 50;
  constexpr int our_cases = 10 * their_cases;
  verify::Case test = verify::parse_case("allreduce/recursive_doubling ranks=16 type=int32 op=sum");
  verify::Checker checker;
  double ours = 0;
  double theirs = 0;
  for ([[maybe_unused]] auto turn : state) {
    theirs +=
        cost_of([] { check_under_smpirun(their_cases); }) - cost_of([] { check_under_smpirun(0); });
    ours += cost_of([&] {
      for (int i = 0; i < our_cases; ++i) {
        test.spec.count = 1 + i % 64;
        test.seed = i;
        require_pass(checker.check(test, checks));
      }
    });
  }
  const auto turns = static_cast<double>(state.iterations());
  state.counters["ours/s"] = turns * our_cases / ours;
  state.counters["smpirun/s"] = turns * their_cases / theirs;
  state.counters["speedup"] = state.counters["ours/s"] / state.counters["smpirun/s"];
}

/// A 1 GiB allreduce on a fat tree that is already built, under the flow model.
void proof_beside_simulation(benchmark::State& state, const char* algorithm,
                             const platform::FatTree& tree) {
  sim::Cluster cluster{{.topology = tree, .link = {BytesPerSecond{12.5e9}, Seconds{500e-9}}},
                       sim::Model::flow};
  std::vector<platform::NodeId> hosts(cluster.host_count());
  std::ranges::iota(hosts, 0);
  const verify::Case test =
      verify::parse_case(fmt::format("allreduce/{} ranks={} count={} type=float64 op=sum",
                                     algorithm, hosts.size(), gibibytes(1).value / 8));
  double simulation = 0;
  double proof = 0;
  for ([[maybe_unused]] auto turn : state) {
    simulation += cost_of([&] {
      const auto network = cluster.new_network();
      sim::simulate(test.spec, {.network = network.get(), .hosts = hosts});
    });
    proof += cost_of([&] { require_pass(verify::Checker{}.check(test, {.buffers = false})); });
  }
  state.counters["simulation_s"] = {simulation, benchmark::Counter::kAvgIterations};
  state.counters["proof_s"] = {proof, benchmark::Counter::kAvgIterations};
  state.counters["ratio"] = proof / simulation;
}

BENCHMARK_CAPTURE(cases_per_second, buffers, verify::Checks{.provenance = false})->Iterations(3);
BENCHMARK_CAPTURE(cases_per_second, buffers_and_provenance, verify::Checks{})->Iterations(3);
BENCHMARK_CAPTURE(proof_beside_simulation, rabenseifner_4096, "rabenseifner",
                  platform::FatTree{{16, 16, 16}, {1, 8, 16}})
    ->Iterations(3);
BENCHMARK_CAPTURE(proof_beside_simulation, ring_1024, "ring", platform::FatTree{{32, 32}, {1, 16}})
    ->Iterations(3);

}  // namespace
