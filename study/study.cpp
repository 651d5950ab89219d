#include "collsim/study/study.hpp"

#include <cstring>

#include <fmt/format.h>

#include "collsim/results/results_json.hpp"
#include "collsim/scenarios/call_conditions.hpp"
#include "collsim/study/progress.hpp"
#include "collsim/support/json/files.hpp"

namespace collsim::study {
namespace {

/// Enough to show with the results; the rest can only be long lists.
constexpr std::size_t longest_scenario_kept = 1 << 16;

constexpr Seconds very_long{120};
constexpr Seconds long_enough_to_count{10};

std::string_view suggest_faster_model(const Forecast& forecast) {
  if (forecast.model == sim::Model::loggp) return " loggp is already the fastest model.";
  if (forecast.sweeps_network)
    return sim::is_stock(forecast.model) ? " --model flow gives CM02's times far sooner." : "";
  return sim::is_stock(forecast.model)
             ? " --model flow gives CM02's times far sooner, and --model loggp ignores contention."
             : " --model loggp ignores contention, and is faster where messages meet.";
}

/// Records what calibration must know of a row, whether or not it was swept.
void record_conditions(const Scenario& scenario, Row& row) {
  if (!row.workload.empty()) {
    row.conditions = "workload";
    return;
  }
  const Point point = scenario.point(row.index);
  row.ranks_per_node = scenarios::get_block_ranks_per_node(point.spec.nodes);
  row.conditions = scenarios::list_conditions(point);
}

/// Says how far a study is, and says early if it will be very long.
class Watch {
 public:
  explicit Watch(std::size_t total) : total_{static_cast<Count>(total)} {}

  void count_point() { ++done_; }
  void say(std::string_view message) { progress_.say(message); }

  /// Points differ so much that the first few would give a wild estimate.
  void update() {
    if (progress_.elapsed() < long_enough_to_count) {
      progress_.update(done_, total_, 0);
    } else {
      progress_.update(done_, total_);
    }
  }

  void update(const Forecast& forecast) {
    if (forecast.to_go > very_long && !std::exchange(has_warned_, true)) {
      say(fmt::format(
          "This study sends about {:.2g} messages, which at the current rate takes {}.{}",
          forecast.messages, rough_duration(forecast.to_go), suggest_faster_model(forecast)));
    }
    const Seconds elapsed = progress_.elapsed();
    progress_.update(done_, total_, elapsed.value / (elapsed + forecast.to_go).value);
  }

 private:
  Progress progress_{"points"};
  Count total_;
  Count done_ = 0;
  bool has_warned_ = false;
};

}  // namespace

Study::Study(const Scenario& scenario, Plan plan) : scenario_{scenario}, plan_{std::move(plan)} {
  const RunSettings& settings = plan_.settings;
  identity_ = fmt::format(
      "{:016x}", digest_of(fmt::format("{} {} {} {} {}", scenario.digest(), plan_.backend_name,
                                       plan_.backend_options, settings.verifies,
                                       settings.check_memory.value)));
  // A journal keeps no traces, and one point has nothing to resume from.
  if (plan_.journal_path.empty() || settings.traces || scenario.size() == 1) return;
  const std::string command = fmt::format(
      "{} {} {} {} {} {} {}/{} {}", plan_.selection, plan_.backend_name, plan_.backend_options,
      settings.verifies, settings.check_memory.value, settings.explains, plan_.shard.number,
      plan_.shard.count, fmt::join(settings.plugins, " "));
  journal_.emplace(plan_.journal_path, command, results_json(make_empty_results()));
}

Results Study::make_empty_results() const {
  return {.name = scenario_.name(),
          .backend = plan_.backend_name,
          .scenario_file = scenario_.path(),
          .scenario_text = scenario_.text().substr(0, longest_scenario_kept),
          .study = identity_,
          .points = scenario_.size(),
          .shard = plan_.shard};
}

Results Study::run() {
  std::map<std::size_t, Row> rows;
  for (Row& row : journal_ ? parse_journal_rows(journal_->recover()) : std::vector<Row>{}) {
    if (plan_.shard.holds(row.index)) rows.emplace(row.index, std::move(row));
  }
  std::vector<std::size_t> pending;
  for (std::size_t index = 0; index < scenario_.size(); ++index) {
    if (plan_.shard.holds(index) && !rows.contains(index)) pending.push_back(index);
  }
  Watch watch{pending.size()};
  if (!rows.empty()) {
    watch.say(fmt::format("Resuming: {} of {} points are in {}.", rows.size(),
                          rows.size() + pending.size(), journal_->path()));
  }

  bool keeps_journal = journal_.has_value();
  const auto on_row = [&](Row row) {
    record_conditions(scenario_, row);
    // A crash may be the machine's doing, and deserves another try.
    if (keeps_journal && row.failure != name_of(FaultKind::crash) &&
        !journal_->append(row_json(row))) {
      keeps_journal = false;
      watch.say(fmt::format("Cannot write {}: {}. The study continues, but cannot be resumed.",
                            journal_->path(), std::strerror(errno)));
    }
    rows.emplace(row.index, std::move(row));
    watch.count_point();
  };
  const auto on_trace = [&](std::size_t index, std::string_view events) {
    traces_[index] = events;
  };
  if (!pending.empty())
    plan_.backend(scenario_, pending, plan_.settings,
                  {on_row, on_trace, [&] { watch.update(); },
                   [&](const Forecast& forecast) { watch.update(forecast); }});

  Results results = make_empty_results();
  for (auto& [index, row] : rows) results.rows.push_back(std::move(row));
  return results;
}

void Study::discard_journal() const {
  if (journal_) journal_->discard();
}

}  // namespace collsim::study
