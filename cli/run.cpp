#include <cerrno>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "collsim/cli/backend.hpp"
#include "collsim/cli/study_reports.hpp"
#include "collsim/cli/unfired_faults.hpp"
#include "collsim/mpi/launcher/study.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/reports/timeline.hpp"
#include "collsim/study/baseline.hpp"
#include "collsim/study/shard.hpp"
#include "collsim/study/simulated/backend.hpp"
#include "collsim/study/study.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::cli {
namespace {

using scenarios::Scenario;

constexpr std::size_t max_timeline_points = 32;

class Run final : public Command {
 public:
  std::vector<Option> options() override {
    return reports_.options(backend_.options(
        {required(text_option("scenario", "SCENARIO.json", path_,
                              "The scenario file, or - for standard input")),
         plugin_option(settings_.plugins),
         {"--model", "MODEL",
          "flow (default), flow_exact, loggp, loggops, or simgrid:CM02, LV08, SMPI or IB",
          [this](const std::string& name) { overrides_.model = sim::model_named(name); }},
         {"--no-verify", "", "Time the points without checking them",
          [this](const std::string&) { settings_.verifies = false; }},
         {"--check-memory", "SIZE", "What checking one point may take (1GiB)",
          [this](const std::string& text) {
            settings_.check_memory = std::max(parse_size(text), Bytes{1});
          }},
         {.name = "--only",
          .value = "KEY=VALUE",
          .help = "Run only the points with this swept value",
          .read = [this](const std::string& condition) { overrides_.only.add(condition); },
          .may_repeat = true},
         list_option("--measured", "FILE", measured_paths_,
                     "Compare the predicted times with these logs or timings"),
         jobs_option(settings_.jobs),
         {"--shard", "K/N|auto", "Run one of N parts; auto takes K and N from mpirun or Slurm",
          [this](const std::string& text) {
            shards_itself_ = text == "auto";
            shard_ = shards_itself_ ? study::shard_from_environment() : study::parse_shard(text);
          }},
         output_option("--timeline", reports_.timeline, "Write a trace for Perfetto")}));
  }

  ExitStatus run() override {
    if (shards_itself_) reports_.name_after(shard_);
    const Scenario scenario{path_, overrides_};
    std::vector<std::string> inputs = scenario.files();
    inputs.append_range(measured_paths_);
    inputs.append_range(settings_.plugins);
    reports_.check_paths(inputs);
    if (!measured_paths_.empty()) reports_.measured.emplace(scenario, measured_paths_);
    launch_ = backend_.launch_options(settings_.plugins);
    if (launch_ && (reports_.shows_explanations() || reports_.timeline))
      throw InputError{"--explain and --timeline need --backend sim"};
    settings_.explains = !launch_ && reports_.wants_explanations();
    settings_.traces = static_cast<bool>(reports_.timeline);
    if (settings_.traces && scenario.size() > max_timeline_points) {
      throw InputError{
          fmt::format("--timeline: it takes up to {} points, and the study has {}; choose "
                      "some, as with --only size=1MiB",
                      max_timeline_points, scenario.size())};
    }
    narrow_baseline(scenario);
    print_warnings(scenario.list_keys_without_effect());

    study::Study study{scenario, make_plan(scenario)};
    Results results = study.run();
    for (Row& row : results.rows) {
      if (row.verdict == Verdict::failed) row.reproduce = command_for(row);
    }
    if (results.rows.size() == scenario.size())
      print_warnings(list_unfired_faults(scenario, results.rows, !settings_.plugins.empty()));
    const ExitStatus status =
        reports_.write(results, [&] { return reports::timeline_json(study.traces()); });
    study.discard_journal();
    return status;
  }

 private:
  void print_warnings(const std::vector<std::string>& warnings) const {
    for (const std::string& warning : warnings)
      fmt::print(stderr, "collsim: {}: {}\n", path_, warning);
  }

  study::Study::Plan make_plan(const Scenario& scenario) {
    // Only its text tells one scenario on standard input from another.
    const std::string source = path_ == "-"
                                   ? scenario.text()
                                   : std::filesystem::absolute(path_).lexically_normal().string();
    const std::string report = reports_.first_file();
    return {.backend_name = launch_ ? std::string{name_of(launch_->backend)} : "sim",
            .backend = launch_ ? mpi::launched_backend(*launch_) : study::run_simulated,
            .backend_options = launch_ ? reports::shell_command(backend_.words()) : "",
            .settings = settings_,
            .shard = shard_,
            .journal_path =
                report.empty() ? study::cached_journal_path(path_, shard_) : report + ".partial",
            .selection =
                fmt::format("{} {} {}", source, overrides_.model ? name_of(*overrides_.model) : "",
                            to_string(overrides_.only.conditions()))};
  }

  /// A point of another shard, or one that --only leaves out, has not gone missing.
  void narrow_baseline(const Scenario& scenario) {
    if (!reports_.has_baseline()) return;
    std::set<reports::Facets> elsewhere;
    for (std::size_t index = 0; index < scenario.size(); ++index) {
      if (!shard_.holds(index))
        elsewhere.insert(study::identity_of(scenario.point(index).blank_row()));
    }
    reports_.narrow_baseline([&](const Row& row) {
      return !overrides_.only.admits(row.point) || elsewhere.contains(study::identity_of(row));
    });
  }

  std::string command_for(const Row& row) const {
    std::vector<std::string> words{program_invocation_name, "run", path_};
    for (const std::string& plugin : settings_.plugins)
      words.insert(words.end(), {"--plugin", plugin});
    words.append_range(backend_.words());
    if (overrides_.model)
      words.insert(words.end(), {"--model", std::string{name_of(*overrides_.model)}});
    for (const Coordinate& coordinate : row.point)
      words.insert(words.end(), {"--only", coordinate.key + '=' + coordinate.text});
    return reports::shell_command(words);
  }

  std::string path_;
  std::vector<std::string> measured_paths_;
  scenarios::Overrides overrides_;
  study::RunSettings settings_;
  BackendChoice backend_{Seconds{600}};
  std::optional<mpi::LaunchOptions> launch_;
  Shard shard_;
  bool shards_itself_ = false;
  StudyReports reports_;
};

const Registration<Run> run_registration{
    "run",
    "Check and time every point of a scenario",
    {"collsim run scenarios/examples/taper.json --html report.html",
     "collsim run study.json --shard 2/8 --json part2.json",
     "collsim run study.json --baseline results.json --tolerance 2%"}};

}  // namespace
}  // namespace collsim::cli
