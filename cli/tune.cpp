#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>

#include <fmt/core.h>

#include "collsim/cli/backend.hpp"
#include "collsim/cli/options.hpp"
#include "collsim/scenarios/workload_point.hpp"
#include "collsim/study/simulated/backend.hpp"
#include "collsim/study/study.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/tuning/auto/fit.hpp"
#include "collsim/tuning/auto/gaps.hpp"
#include "collsim/tuning/confirm.hpp"
#include "collsim/tuning/summary.hpp"
#include "collsim/workloads/generators/distinct_calls.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

constexpr auto formats = std::to_array<std::string_view>(
    {"openmpi", "openmpi-json", "openmpi-6.0", "mpich", "ucc", "nccl", "collsim", "auto"});

class Tune final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = backend_.options(
        {required(list_option("scenario", "SCENARIO.json", paths_,
                              "The platform, and the collectives, ranks and sizes to tune for")),
         required({"--format", "FORMAT",
                   "openmpi, openmpi-6.0, openmpi-json, mpich, ucc, nccl, collsim or auto",
                   [this](const std::string& name) {
                     format_ = formats.at(index_of_name("format", name, formats));
                   }}),
         required(output_option("--output", output_, "Write the rules")),
         text_option("--base", "FILE", base_, "For mpich: its library, or a whole selection file"),
         {.name = "--assume",
          .value = "LIST",
          .help = "What the program meets: commutative, same-types, send-arguments",
          .read =
              [this](const std::string& names) {
                for (const std::string_view name : split(names, ','))
                  assumed_.insert(tuning::parse_assumption(trim(name)));
              },
          .may_repeat = true},
         plugin_option(settings_.plugins),
         {"--no-verify", "", "Time the algorithms without checking them",
          [this](const std::string&) { settings_.verifies = false; }},
         {"--confirm", "",
          "Time each rule against the default on real MPI, and drop those that lose",
          [this](const std::string&) { confirms_ = true; }},
         jobs_option(settings_.jobs)});
    // Only a real library can confirm a rule.
    std::erase_if(all, [](const Option& option) { return option.name == "--backend"; });
    return all;
  }

  ExitStatus run() override {
    if (format_ != "mpich" && !base_.empty())
      throw InputError{"--base: only --format mpich takes one"};
    if (format_ != "auto" && paths_.size() > 1)
      throw InputError{"only --format auto takes several scenarios; join these as variants"};
    if (format_ == "auto" && confirms_)
      throw InputError{"--confirm and --format auto are mutually exclusive"};
    if (!confirms_ && !backend_.words().empty())
      throw InputError{fmt::format("{} needs --confirm", cut(backend_.words().front(), '=').first)};
    const std::vector<Row> rows = format_ == "auto" ? fit_auto() : tune_library();
    return std::ranges::contains(rows, Verdict::failed, &Row::verdict) ? ExitStatus::check_failed
                                                                       : ExitStatus::success;
  }

 private:
  std::vector<Row> tune_library() {
    const auto target = make_target();
    const tuning::Search search{*target, assumed_};
    workloads::DistinctCallCache calls;
    const scenarios::Scenario scenario{
        paths_.front(),
        {.algorithms = [&](const auto& point) { return search.candidates(point); },
         .workload_calls = [&](const auto& point) -> const auto& {
           return calls.list_calls(point.workload->description.jobs);
         }}};
    std::vector<Row> rows = rows_of(scenario);
    auto outcomes = search.outcomes(scenario, rows);
    std::string confirmation;
    if (confirms_) {
      confirmation = tuning::confirm_rules(*target, scenario, outcomes,
                                           *backend_.launch_options(settings_.plugins),
                                           output_.is_file() ? output_.path() : "rules");
    }
    const std::vector<tuning::Rules> rules = tuning::rules_of(outcomes);
    output_.write(target->file(rules));

    std::string text =
        tuning::summary(*target, outcomes, rows) + confirmation + target->get_release_notes(rules);
    if (!output_.is_standard_output())
      text += fmt::format("To use it: {} ...\n", target->usage(fs::absolute(output_.path())));
    print_text(text, {&output_});
    return rows;
  }

  std::vector<Row> fit_auto() {
    tuning::TrialsByTable trials;
    std::vector<Row> failed;
    for (const std::string& path : paths_) {
      const scenarios::Scenario scenario{path};
      const std::vector<Row> own = rows_of(scenario);
      tuning::add_trials(scenario, own, trials);
      std::ranges::copy_if(own, std::back_inserter(failed),
                           [](const Row& row) { return row.verdict == Verdict::failed; });
    }
    output_.write(tuning::auto_rules(trials));
    print_text(tuning::auto_gaps(trials) + tuning::failures(failed), {&output_});
    return failed;
  }

  std::vector<Row> rows_of(const scenarios::Scenario& scenario) {
    std::vector<std::string> inputs = scenario.files();
    inputs.push_back(base_);
    inputs.append_range(settings_.plugins);
    check_distinct({&output_}, inputs);
    return study::Study{
        scenario, {.backend_name = "sim", .backend = study::run_simulated, .settings = settings_}}
        .run()
        .rows;
  }

  std::unique_ptr<tuning::Target> make_target() const {
    if (format_ == "mpich") {
      if (!base_.empty()) return tuning::mpich(base_);
      throw InputError{
          "--format mpich: its file replaces MPICH's whole tree, so it needs one to start from; "
          "add --base with the path of libmpich.so or of that release's generic.json"};
    }
    if (format_ == "openmpi") return tuning::open_mpi_classic();
    if (format_ == "openmpi-json") return tuning::open_mpi_json();
    if (format_ == "openmpi-6.0") return tuning::open_mpi_6_0_json();
    if (format_ == "nccl") return tuning::make_nccl_target();
    return format_ == "ucc" ? tuning::ucc() : tuning::drop_in();
  }

  std::vector<std::string> paths_;
  std::string_view format_;
  std::string base_;
  Output output_;
  tuning::Assumptions assumed_;
  study::RunSettings settings_;
  bool confirms_ = false;
  BackendChoice backend_ = BackendChoice::without_sim(Seconds{600});
};

const Registration<Tune> tune_registration{
    "tune",
    "Find the fastest algorithms, and write them as a library's tuning file",
    {"collsim tune scenarios/examples/tuning.json --format openmpi --output rules.txt",
     "collsim tune site.json --format mpich --base libmpich.so --output rules.json"}};

}  // namespace
}  // namespace collsim::cli
