#pragma once

// A runner that the user starts with a launcher line of their own.

#include <functional>

#include "collsim/mpi/job/job.hpp"

namespace collsim::mpi {

/// What a runner's command line asks for.
struct RunnerOptions {
  std::string job;  ///< From collsim's launcher. Otherwise there is a scenario.
  std::string scenario;
  std::vector<std::string> plugins;
  std::string json;
  std::string csv;
  bool skips_checks = false;
  std::string help;  ///< If set, print it and do nothing else.
};

/// Throws InputError.
RunnerOptions parse_runner_options(int argc, const char* const* argv);

/// On the leader: has `carry_out` run each point of the scenario, and reports the results.
/// Says whether all went well. Throws InputError.
bool run_scenario(const RunnerOptions& options, bool is_simulated,
                  const std::function<Record(const RunRequest&)>& carry_out);

}  // namespace collsim::mpi
