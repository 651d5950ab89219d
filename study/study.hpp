#pragma once

#include <map>
#include <optional>

#include "collsim/study/backend.hpp"
#include "collsim/study/journal.hpp"

namespace collsim::study {

/// A shard of a scenario on its way to results. It shows progress, keeps each finished point in a
/// journal, and takes up where an interrupted run of the same study left off.
class Study {
 public:
  struct Plan {
    std::string backend_name;
    Backend backend;
    /// Anything else on the command line that changes the backend's results.
    std::string backend_options;
    RunSettings settings;
    Shard shard;
    std::string journal_path;  ///< Empty for none.
    /// The scenario's path and the options that select its points, such as --only and --model.
    std::string selection;
  };

  /// The scenario must outlive it.
  Study(const Scenario& scenario, Plan plan);

  /// The rows are in the scenario's order.
  Results run();

  /// With RunSettings::traces: each point's events, by its index.
  const std::map<std::size_t, std::string>& traces() const { return traces_; }

  /// Call it once the results are safe.
  void discard_journal() const;

 private:
  Results make_empty_results() const;

  const Scenario& scenario_;
  Plan plan_;
  std::string identity_;
  std::optional<Journal> journal_;
  std::map<std::size_t, std::string> traces_;
};

}  // namespace collsim::study
