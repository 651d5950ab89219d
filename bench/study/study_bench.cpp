// What `collsim run` costs beyond simulating: whole processes, beside a bare loop over their
// points.

#include <cstdlib>
#include <ctime>
#include <filesystem>

#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "collsim/scenarios/scenario.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/cluster.hpp"

namespace collsim {
namespace {

/// The CPU seconds of a process and its workers.
double run_program(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  int status = posix_spawn(&pid, PROGRAM, &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  rusage usage{};
  if (status != 0 || wait4(pid, &status, 0, &usage) != pid || status != 0) {
    throw std::runtime_error{"collsim run failed"};
  }
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/// The CPU seconds of simulating points that share a platform, and nothing else.
double simulate_only(const std::vector<scenarios::Point>& points) {
  sim::Cluster cluster{points[0].platform, points[0].model};
  const std::clock_t start = std::clock();
  for (const scenarios::Point& point : points) {
    const auto hosts = place(point.placement, point.spec.ranks(), cluster.host_count());
    const auto network = cluster.new_network();
    benchmark::DoNotOptimize(
        sim::simulate(point.spec, {network.get(), point.platform.costs, hosts}));
  }
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void study(benchmark::State& state, const char* name, bool explains) {
  const scenarios::Scenario scenario{fmt::format("{}/{}.json", SCENARIOS, name)};
  std::vector<scenarios::Point> points;
  points.reserve(scenario.size());
  for (std::size_t index = 0; index < scenario.size(); ++index)
    points.push_back(scenario.point(index));
  const auto output =
      std::filesystem::temp_directory_path() / fmt::format("collsim-{}.json", getpid());
  std::vector<std::string> words{PROGRAM, "run", scenario.path(), "--no-verify", "--json", output};
  if (explains) words.emplace_back("--explain");

  double whole = 0;
  double bare = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const double cpu = run_program(words);
    state.SetIterationTime(cpu);
    whole += cpu;
    bare += simulate_only(points);
  }
  std::filesystem::remove(output);
  const auto runs = static_cast<double>(state.iterations() * std::ssize(points));
  state.counters["extra_ms_per_point"] = 1e3 * (whole - bare) / runs;
  state.counters["times_bare"] = whole / bare;
}

BENCHMARK_CAPTURE(study, one_point, "one_point", false)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(study, thousand_points, "thousand_points", false)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(study, large_ring, "large_ring", false)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(study, large_ring_explained, "large_ring", true)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace collsim
