#pragma once

#include <optional>

#include "collsim/sim/analysis/extrapolation.hpp"
#include "collsim/sim/network/cluster.hpp"
#include "collsim/study/backend.hpp"
#include "collsim/study/simulated/workload_runner.hpp"
#include "collsim/support/process/workers.hpp"
#include "collsim/verify/globals/globals_watcher.hpp"

namespace collsim::study {

/// What a worker is doing, as its mark.
enum class Stage : std::uint8_t { building, checking, simulating };

Stage stage_of(std::uint64_t mark);
/// The steps of the current check, or the starts and arrivals of the messages simulated.
double get_progress(std::uint64_t mark);

/// A worker's side of a study. It keeps the last cluster, which the next point often shares.
class PointRunner {
 public:
  struct Outcome {
    Row row;
    Row checked_row;  ///< As it was before the timing.
    std::string trace;
  };

  PointRunner(const Scenario& scenario, const RunSettings& settings)
      : scenario_{scenario}, settings_{settings} {}

  /// The point's cluster. Null if only a new process can build it; the worker is then retired.
  sim::Cluster* cluster_for(const Point& point, Worker& worker);

  /// Checks the point if it is asked to, and times it unless that fails. Nothing as above.
  std::optional<Outcome> run(const Point& point, bool checks, bool traces, Worker& worker);

 private:
  /// A worker whose mark is watched, and stays the same for long, is stopped.
  void mark(Stage stage, std::uint64_t progress, bool is_watched);
  void enter(Stage stage, bool is_watched = false) { mark(stage, ++beats_, is_watched); }
  void run_workload(const Point& point, std::span<const platform::NodeId> hosts, bool checks,
                    bool traces, Outcome& outcome);
  void check(const Point& point, std::span<const CollectiveSpec> specs, Row& row);
  /// For a ProgressReportingNetwork, in a point that has already made `earlier_steps`. Each further
  /// step counts as `step_weight`.
  std::function<void(Count, bool)> make_progress_reporter(Count earlier_steps,
                                                          Count step_weight = 1);
  // These three give `machine` a new network.
  /// Nothing if the call is not symmetric.
  std::optional<sim::Timing> simulate_representatives(const Point& point,
                                                      const CollectiveSpec& spec,
                                                      sim::Machine machine, Count earlier_steps);
  sim::Timing simulate_unobserved(const Point& point, std::span<const CollectiveSpec> specs,
                                  sim::Machine machine, Count earlier_steps);
  void simulate_observed(const Point& point, std::span<const CollectiveSpec> specs,
                         sim::Machine machine, bool traces, Outcome& outcome);
  void time(const Point& point, std::span<const platform::NodeId> hosts,
            std::span<const CollectiveSpec> specs, bool traces, Outcome& outcome);

  const Scenario& scenario_;
  const RunSettings& settings_;
  Worker* worker_ = nullptr;
  std::uint64_t beats_ = 0;
  bool has_merged_branches_ = false;  ///< In the last unobserved run.
  verify::GlobalsWatcher globals_watcher_{settings_.plugins};
  verify::Checker checker_{
      [this](verify::Turn turn) { enter(Stage::checking, turn == verify::Turn::algorithm); }};
  WorkloadRunner workload_runner_;
  std::optional<sim::Cluster> cluster_;
  std::pair<platform::Description, sim::Model> built_;
};

}  // namespace collsim::study
