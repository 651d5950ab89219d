#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "collsim/mpi/job/own_line.hpp"
#include "collsim/support/error.hpp"

namespace collsim::mpi {

RunnerOptions parse_runner_options(int argc, const char* const* argv) {
  RunnerOptions options;
  CLI::App app{"Checks and times a scenario's points on the ranks of mpirun or smpirun."};
  app.add_option("scenario", options.scenario, "The scenario file");
  app.add_option("--plugin", options.plugins, "A library of your own algorithms")
      ->allow_extra_args(false);
  app.add_flag("--no-verify", options.skips_checks, "Time the points without checking them");
  app.add_option("--json", options.json, "Write the results as JSON, or - for standard output");
  app.add_option("--csv", options.csv, "Write the results as CSV");
  app.add_option("--job", options.job)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success&) {
    return {.help = app.help()};
  } catch (const CLI::ParseError& error) {
    throw InputError{std::string{error.what()} + "; see --help"};
  }
  if (options.job.empty() && options.scenario.empty())
    throw InputError{"give a scenario file; see --help"};
  return options;
}

}  // namespace collsim::mpi
