#pragma once

// From a scenario's points to the runner's orders, and from its records back to rows.

#include <map>

#include "collsim/mpi/job/job.hpp"
#include "collsim/study/backend.hpp"

namespace collsim::mpi {

/// Where the ranks of a study will run.
struct LaunchTarget {
  bool is_simulated = false;
  /// Whether all ranks take their memory and their cores from this machine.
  bool is_here = true;
};

/// One repeat of a point. If it cannot run, `row` already says why.
struct PlannedRun {
  Row row;
  std::optional<RunRequest> order;
};

PlannedRun plan_run(const scenarios::Point& point, int repeat, LaunchTarget launch_target,
                    const study::RunSettings& settings);

/// Gathers the repeats of points, and passes each point's row on when it is whole.
class RowCollector {
 public:
  explicit RowCollector(const study::RunListener& listener) : listener_{listener} {}

  /// `record` is null for a run that was not made. A point's first repeat has its verdict.
  void add(Row row, const Record* record, int repeat, int repeats);

 private:
  const study::RunListener& listener_;
  std::map<std::size_t, std::map<int, Row>> unfinished_;
};

}  // namespace collsim::mpi
