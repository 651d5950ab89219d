#include "collsim/tuning/confirm.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>

#include <fmt/core.h>
#include <unistd.h>

#include "collsim/mpi/job/points.hpp"
#include "collsim/mpi/launcher/command.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/output.hpp"
#include "collsim/support/process/workers.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::tuning {
namespace {

/// Launches of each side, which alternate so that both meet the same load.
constexpr int round_count = 3;

enum Side : std::uint8_t { default_side, rule_side };

/// One point of an outcome that has a rule.
struct ConfirmationTrial {
  std::size_t outcome_index;
  std::array<mpi::RunRequest, 2> requests;
  /// The minimum over the rounds of each launch's median, since interference only adds time.
  std::array<Seconds, 2> times{Seconds{std::numeric_limits<double>::infinity()},
                               Seconds{std::numeric_limits<double>::infinity()}};
};

struct ConfirmationResult {
  std::array<Seconds, 2> times{};
  std::string problem;  ///< Why there are no times.
};

class TemporaryRulesFile {
 public:
  TemporaryRulesFile(const std::string& output_path, std::string_view contents)
      : path_{std::filesystem::absolute(fmt::format("{}.confirm-{}", output_path, getpid()))} {
    Output{path_}.write(contents);
  }
  TemporaryRulesFile(const TemporaryRulesFile&) = delete;
  TemporaryRulesFile& operator=(const TemporaryRulesFile&) = delete;
  ~TemporaryRulesFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class Confirmation {
 public:
  Confirmation(std::span<Outcome> outcomes, const mpi::LaunchOptions& options,
               std::optional<ConfirmationSetup> setup)
      : outcomes_{outcomes}, options_{options}, setup_{std::move(setup)} {}

  void add_trials(const scenarios::Scenario& scenario) {
    for (std::size_t index = 0; index < outcomes_.size(); ++index) {
      if (!outcomes_[index].chosen) continue;
      results_[index] = {};
      for (const std::size_t point_index : outcomes_[index].point_indices)
        add_trial(index, scenario.point(point_index));
    }
  }

  void time_trials() {
    for (int round = 0; round < round_count; ++round) {
      time_side(default_side);
      time_side(rule_side);
    }
    for (const ConfirmationTrial& trial : trials_) {
      for (const Side side : {default_side, rule_side}) {
        const auto point_count = outcomes_[trial.outcome_index].point_indices.size();
        results_[trial.outcome_index].times[side] +=
            trial.times[side] * (1.0 / static_cast<double>(point_count));
      }
    }
  }

  /// Returns the report.
  std::string drop_losing_rules() {
    constexpr auto right = reports::Table::Align::right;
    reports::Table table{{{"measured"},
                          {"ranks", right},
                          {"size", right},
                          {"rule"},
                          {"default", right},
                          {"with rule", right},
                          {"verdict"}}};
    int kept_count = 0;
    for (const auto& [index, result] : results_) {
      Outcome& outcome = outcomes_[index];
      const bool is_timed = result.problem.empty();
      const bool is_kept = is_timed && result.times[rule_side] <= result.times[default_side];
      const std::string reason = is_timed ? "slower" : result.problem;
      table.add_row({std::string{name_of(outcome.collective)}, std::to_string(outcome.ranks),
                     format_size(outcome.size), to_string(outcome.chosen->selection),
                     is_timed ? format_time(result.times[default_side]) : "",
                     is_timed ? format_time(result.times[rule_side]) : "",
                     is_kept ? "kept" : "dropped: " + reason});
      kept_count += static_cast<int>(is_kept);
      if (!is_kept) outcome.chosen.reset();
    }
    if (results_.empty()) return "There is no rule to confirm.\n";
    return fmt::format("\n{}\nConfirmed on real MPI: {} of {} rules.\n{}", table.text(), kept_count,
                       results_.size(), get_oversubscription_note());
  }

 private:
  void add_trial(std::size_t outcome_index, Point point) {
    const Outcome& outcome = outcomes_[outcome_index];
    ConfirmationTrial trial{outcome_index};
    for (const Side side : {default_side, rule_side}) {
      // Without an algorithm, the library's own collective serves the call.
      const auto& timing = side == rule_side ? outcome.chosen : outcome.by_default;
      point.spec.selection = setup_ || !timing ? Selection{} : timing->selection;
      const mpi::PlannedRun run = mpi::plan_run(
          point, 0, {.is_here = mpi::runs_on_this_machine(options_)}, {.verifies = false});
      if (!run.order) {
        results_[outcome_index].problem = run.row.reason;
        return;
      }
      trial.requests[side] = *run.order;
    }
    trials_.push_back(std::move(trial));
  }

  void time_side(Side side) {
    mpi::LaunchOptions options = options_;
    if (setup_) options.environment.insert_range(setup_->common);
    if (setup_ && side == rule_side) options.environment.insert_range(setup_->with_rules);
    std::vector<mpi::RunRequest> requests;
    requests.reserve(trials_.size());
    for (const ConfirmationTrial& trial : trials_) requests.push_back(trial.requests[side]);
    const auto on_record = [&](std::size_t index, const mpi::Record& record) {
      ConfirmationTrial& trial = trials_[index];
      if (record.time && !record.failure) {
        check_library(record.library);
        trial.times[side] = std::min(trial.times[side], record.time->median);
      } else {
        results_[trial.outcome_index].problem =
            record.failure ? to_string(*record.failure) : record.reason;
      }
    };
    mpi::launch(requests, options, {on_record});
  }

  /// Another library would ignore the file, and both sides would time its default.
  void check_library(const std::string& description) const {
    if (!setup_) return;
    const auto launched = libraries::identify_library(description);
    if (launched && launched->library == setup_->library) return;
    throw InputError{fmt::format(
        "--confirm: the rules are for {}, but collsim-mpi runs on {}; build collsim with that MPI",
        setup_->library->name, description)};
  }

  std::string get_oversubscription_note() const {
    const bool is_oversubscribed = std::ranges::any_of(trials_, [](const ConfirmationTrial& trial) {
      return trial.requests.front().test.spec.ranks() > available_cores();
    });
    if (!is_oversubscribed || !mpi::runs_on_this_machine(options_)) return {};
    return fmt::format(
        "Jobs of more than {} ranks shared this machine's cores; give --launcher to time them on "
        "the cluster.\n",
        available_cores());
  }

  std::span<Outcome> outcomes_;
  const mpi::LaunchOptions& options_;
  std::optional<ConfirmationSetup> setup_;
  std::vector<ConfirmationTrial> trials_;
  std::map<std::size_t, ConfirmationResult> results_;
};

}  // namespace

std::string confirm_rules(const Target& target, const scenarios::Scenario& scenario,
                          std::span<Outcome> outcomes, const mpi::LaunchOptions& options,
                          const std::string& output_path) {
  const TemporaryRulesFile file{output_path, target.file(rules_of(outcomes))};
  Confirmation confirmation{outcomes, options, target.get_confirmation_setup(file.path())};
  confirmation.add_trials(scenario);
  confirmation.time_trials();
  return confirmation.drop_losing_rules();
}

}  // namespace collsim::tuning
