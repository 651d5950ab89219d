// The program that mpirun or smpirun starts on every rank.

#include <cstdio>
#include <fstream>

#include <dlfcn.h>
#include <fmt/core.h>

#include "collsim/mpi/job/own_line.hpp"
#include "collsim/mpi/runner/runner.hpp"
#include "collsim/support/descriptor.hpp"
#include "collsim/support/error.hpp"

namespace collsim::mpi {
namespace {

/// In one write, so that lines from several ranks do not mix.
void say(std::string_view marker, std::string_view text = {}) {
  write_all(STDOUT_FILENO, fmt::format("{}{}\n", marker, text));
}

class JobListener final : public Listener {
 public:
  void on_progress() override { say(marker::alive); }
  [[noreturn]] void on_fault(const Failure& failure) override {
    say(marker::fault, fmt::format("{} {}", order, to_line(Record::failed(failure))));
    end_launch(1);
  }

  Count order = 0;
};

/// Only the leader reads the file, so the other ranks' machines need not see it.
void run_job(Team& team, const std::string& path) {
  std::ifstream file;
  if (team.is_leader()) {
    file.open(path);
    if (!file)
      throw InputError{
          fmt::format("rank 0 cannot read {}; set TMPDIR to a shared directory", path)};
  }
  const auto next_line = [&] {
    std::string line;
    std::getline(file, line);
    return team.broadcast(line);
  };
  const JobHeader header = parse_job_header(next_line());
  for (const std::string& plugin : header.plugins) load_plugin(plugin);
  // The loader only warns of a library that it cannot preload.
  if (!header.preload.empty() &&
      dlopen(header.preload.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
    throw InputError{
        fmt::format("{} cannot be preloaded; build it with -shared -fPIC", header.preload)};
  }
  JobListener listener;
  Runner runner{team, listener};
  team.align();
  if (team.is_leader()) say(marker::ready);
  for (std::string line = next_line(); !line.empty(); line = next_line(), ++listener.order) {
    const Record record = runner.carry_out(parse_order(line));
    if (team.is_leader()) say(marker::record, to_line(record));
  }
}

class ScenarioListener final : public Listener {
 public:
  void on_progress() override {}
  [[noreturn]] void on_fault(const Failure& failure) override {
    write_all(STDERR_FILENO, fmt::format("collsim: {}: {}\n", subject, to_string(failure)));
    end_launch(1);
  }

  std::string subject;
};

/// The leader reads the scenario and writes the results. The other ranks follow its orders.
int run_own_line(Team& team, const RunnerOptions& options) {
  for (const std::string& plugin : options.plugins) load_plugin(plugin);
  ScenarioListener listener;
  Runner runner{team, listener};
  const auto carry_out = [&](const std::string& line) {
    const RunRequest order = parse_order(line);
    listener.subject = to_string(order.test);
    return runner.carry_out(order);
  };
  if (!team.is_leader()) {
    for (std::string line = team.broadcast({}); !line.empty(); line = team.broadcast({}))
      carry_out(line);
    return 0;
  }
  const bool is_well = run_scenario(options, is_simulated, [&](const RunRequest& order) {
    return carry_out(team.broadcast(to_line(order)));
  });
  team.broadcast({});
  return is_well ? 0 : 1;
}

int run_program(int argc, char** argv) {
  Team team;
  std::string problem;
  try {
    const RunnerOptions options = parse_runner_options(argc, argv);
    if (!options.help.empty()) {
      if (team.is_leader()) write_all(STDOUT_FILENO, options.help);
      return 0;
    }
    if (options.job.empty()) return run_own_line(team, options);
    run_job(team, options.job);
    return 0;
  } catch (const std::exception& error) {
    problem = error.what();
  }
  refuse_to_run(problem);
}

}  // namespace
}  // namespace collsim::mpi

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = collsim::mpi::run_program(argc, argv);
  MPI_Finalize();
  return status;
}
