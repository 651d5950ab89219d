#include "collsim/study/simulated/backend.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "collsim/results/results_json.hpp"
#include "collsim/study/simulated/forecaster.hpp"
#include "collsim/study/simulated/point_runner.hpp"
#include "collsim/support/process/available_memory.hpp"
#include "collsim/support/text.hpp"

namespace collsim::study {
namespace {

/// One repeat of one point.
struct Run {
  std::size_t point = 0;
  int repeat = 0;
  bool checks = false;

  std::string request() const { return fmt::format("{} {} {:d}", point, repeat, checks); }

  static Run from(const WorkerPool::Task& task) {
    const auto words = split(task.request, ' ');
    return {static_cast<std::size_t>(parse_count(words[0])), parse_int(words[1]), words[2] == "1"};
  }
};

/// For which an algorithm may go without a step.
constexpr Seconds stall_timeout{20};

/// A task's result when only a new process can do it.
const std::string try_again;

bool is_checked_when_built(const platform::Description& platform) {
  return std::holds_alternative<platform::XmlFile>(platform.topology) ||
         !platform.slow_links.empty() || !platform.background.streams.empty() ||
         platform.background.random_streams > 0;
}

/// Equal for points that one check can serve. The first of several communicators does not show
/// the nodes of the rest, so such a point shares with none.
std::string call_of(const Point& point) {
  return point.communicators.count > 1 || point.workload
             ? std::to_string(point.index)
             : to_string(verify::Case{point.spec, point.mode});
}

/// Finds, before any point runs, the bad input that only building a platform can show.
void try_platforms(const Scenario& scenario, const std::vector<std::vector<std::size_t>>& sharing,
                   const RunSettings& settings) {
  WorkerPool pool{{settings.jobs}};
  for (std::size_t i = 0; i < sharing.size(); ++i) pool.add(std::to_string(i));
  PointRunner runner{scenario, settings};
  const auto points_of = [&](const WorkerPool::Task& task) -> auto& {
    return sharing[parse_count(task.request)];
  };
  pool.run({.work = [&](const WorkerPool::Task& task, Worker& worker) -> std::string {
              const sim::Cluster* cluster =
                  runner.cluster_for(scenario.point(points_of(task)[0]), worker);
              if (cluster == nullptr) return try_again;
              for (const std::size_t point : points_of(task))
                scenario.place(scenario.point(point), cluster->fabric());
              return "built";
            },
            .on_result =
                [&](const WorkerPool::Task& task, std::string_view result) {
                  if (result == try_again) pool.add_first(task.request);
                },
            .on_crash =
                [&](const WorkerPool::Task& task, const Crash& crash) {
                  scenario.refuse_platform(scenario.point(points_of(task)[0]), "",
                                           "building it " + to_string(crash));
                }});
}

/// The parent's side of a study.
///
/// The first point with a given call checks it. Other points with that call, such as those on other
/// platforms, wait for its verdict, so that a call is checked once and a wrong one is never timed.
class Dispatcher {
 public:
  Dispatcher(const Scenario& scenario, const RunSettings& settings, const RunListener& listener)
      : scenario_{scenario},
        settings_{settings},
        listener_{listener},
        pool_{pool_options(settings)} {}

  void run(std::span<const std::size_t> points) {
    const auto to_try = plan(points);
    if (points.size() > 1) try_platforms(scenario_, to_try, settings_);
    release_followers();
    PointRunner runner{scenario_, settings_};
    pool_.run(
        {[&](const auto& task, Worker& worker) { return work(Run::from(task), runner, worker); },
         [&](const auto& task, std::string_view result) { on_result(Run::from(task), result); },
         [&](const auto& task, const Crash& crash) { on_crash(Run::from(task), crash); },
         [&] { on_tick(); },
         [&](const auto& task, std::uint64_t mark) {
           const Run run = Run::from(task);
           forecaster_.count_running(run.point, run.repeat, mark);
         }});
  }

 private:
  /// What checking a call found.
  struct Check {
    Verdict verdict = Verdict::unchecked;
    std::string checks;
    std::string failure;
    std::string reason;
  };
  struct Progress {
    std::optional<Check>* check = nullptr;
    int repeats = 1;
    std::map<int, Row> done;
  };

  static WorkerPool::Options pool_options(const RunSettings& settings) {
    const Bytes half = memory_per_job(1);
    const Count fitting = std::max<Count>(half.value / settings.check_memory.value, 1);
    return {.jobs = settings.verifies ? static_cast<int>(std::min<Count>(settings.jobs, fitting))
                                      : settings.jobs,
            .stall_limit = stall_timeout,
            .memory_limit = Bytes{half.value / 5 * 9}};
  }

  /// Gives the runs of points that share a platform which has yet to be tried.
  std::vector<std::vector<std::size_t>> plan(std::span<const std::size_t> points) {
    std::vector<std::vector<std::size_t>> to_try;
    std::pair<platform::Description, sim::Model> last_to_try;
    for (const std::size_t index : points) {
      const Point point = scenario_.point(index);
      const auto [check, is_first] = checks_.try_emplace(settings_.verifies ? call_of(point) : "");
      if (!settings_.verifies) check->second = {.reason = "--no-verify was given"};
      progress_[index] = {&check->second, point.repeats};
      const bool leads = is_first && settings_.verifies;
      forecaster_.add_point(point, leads);
      if (leads) pool_.add(Run{index, 0, true}.request());
      for (int repeat = leads ? 1 : 0; repeat < point.repeats; ++repeat)
        followers_.push_back({index, repeat});

      if (!is_checked_when_built(point.platform)) continue;
      if (to_try.empty() || last_to_try != std::pair{point.platform, point.model})
        to_try.emplace_back();
      last_to_try = {point.platform, point.model};
      to_try.back().push_back(index);
    }
    return to_try;
  }

  /// In order, so that a worker seldom has to build another cluster.
  void release_followers() {
    while (!followers_.empty() && progress_.at(followers_.front().point).check->has_value()) {
      const Run run = followers_.front();
      followers_.pop_front();
      if ((*progress_.at(run.point).check)->verdict == Verdict::failed) {
        finish(run, scenario_.point(run.point).blank_row());
      } else {
        pool_.add(run.request());
      }
    }
  }

  std::string work(Run run, PointRunner& runner, Worker& worker) const {
    Point point = scenario_.point(run.point);
    point.reseed_for(run.repeat);
    const auto outcome = runner.run(point, run.checks, settings_.traces && run.repeat == 0, worker);
    if (!outcome) return try_again;
    // A call that met a failed link had been through its check, and may do well elsewhere.
    const Row& verdict =
        outcome->row.failure == network_failure ? outcome->checked_row : outcome->row;
    return fmt::format("{}\n{}\n{}", row_json(outcome->row), run.checks ? row_json(verdict) : "",
                       outcome->trace);
  }

  void on_tick() {
    const auto forecast = forecaster_.forecast();
    if (forecast && listener_.on_forecast) {
      listener_.on_forecast(*forecast);
    } else if (listener_.on_tick) {
      listener_.on_tick();
    }
  }

  void on_result(Run run, std::string_view result) {
    forecaster_.forget_running(run.point, run.repeat);
    if (result == try_again) {
      pool_.add_first(run.request());
      return;
    }
    const auto [json, rest] = cut(result, '\n');
    const auto [check_json, trace] = cut(rest, '\n');
    if (run.checks) record_verdict(run, parse_row(check_json));
    if (!trace.empty()) listener_.on_trace(run.point, trace);
    conclude(run, parse_row(json));
  }

  void on_crash(Run run, const Crash& crash) {
    forecaster_.forget_running(run.point, run.repeat);
    if (crash.killed && retried_.emplace(run.point, run.repeat).second) {
      pool_.add(run.request());
      return;
    }
    constexpr auto doings = std::to_array({"building the platform", "checking it", "timing it"});
    const Point point = scenario_.point(run.point);
    const std::string cause =
        fmt::format("the worker {} {}", doings.at(static_cast<std::size_t>(stage_of(crash.mark))),
                    to_string(crash));
    if (stage_of(crash.mark) == Stage::building && !crash.killed) {
      scenario_.refuse_platform(point, "", cause);
    }
    Row row = point.blank_row();
    row.fail(name_of(crash.stalled ? FaultKind::never_ends : FaultKind::crash), cause);
    if (run.checks && (stage_of(crash.mark) == Stage::checking || !hand_on_check(run)))
      record_verdict(run, row);
    conclude(run, std::move(row));
  }

  /// A crash outside the check says nothing of the call, so the next run that waits for its
  /// verdict does the checking. Whether there is one.
  bool hand_on_check(Run from) {
    const auto heir = std::ranges::find(followers_, progress_.at(from.point).check,
                                        [&](Run run) { return progress_.at(run.point).check; });
    if (heir == followers_.end()) return false;
    pool_.add_first(Run{heir->point, heir->repeat, true}.request());
    followers_.erase(heir);
    return true;
  }

  void conclude(Run run, Row row) {
    finish(run, std::move(row));
    release_followers();
  }

  void record_verdict(Run run, const Row& row) {
    *progress_.at(run.point).check = {row.verdict, row.checks, row.failure, row.reason};
  }

  void finish(Run run, Row row) {
    forecaster_.count_finished(row, run.checks);
    Progress& progress = progress_.at(run.point);
    progress.done.emplace(run.repeat, std::move(row));
    if (std::ssize(progress.done) < progress.repeats) return;

    std::vector<Row> repeats;
    repeats.reserve(progress.done.size());
    for (auto& [repeat, each] : progress.done) repeats.push_back(std::move(each));
    Row whole = summarise_repeats(std::move(repeats));
    const Check check = progress.check->value_or(Check{});
    if (whole.verdict != Verdict::not_applicable) whole.checks = check.checks;
    if (whole.verdict != Verdict::not_applicable && whole.verdict != Verdict::failed) {
      whole.verdict = check.verdict;
      whole.failure = check.failure;
      whole.reason = check.reason;
    }
    progress_.erase(run.point);
    listener_.on_row(std::move(whole));
  }

  const Scenario& scenario_;
  const RunSettings& settings_;
  const RunListener& listener_;
  WorkerPool pool_;
  Forecaster forecaster_{scenario_, settings_};
  std::unordered_map<std::string, std::optional<Check>> checks_;  ///< By the call's text.
  std::unordered_map<std::size_t, Progress> progress_;
  std::deque<Run> followers_;
  std::set<std::pair<std::size_t, int>> retried_;
};

}  // namespace

void run_simulated(const Scenario& scenario, std::span<const std::size_t> points,
                   const RunSettings& settings, const RunListener& listener) {
  Dispatcher{scenario, settings, listener}.run(points);
}

}  // namespace collsim::study
