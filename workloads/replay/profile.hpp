#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collsim/results/trace.hpp"
#include "collsim/results/workload_breakdown.hpp"
#include "collsim/workloads/graph/call_table.hpp"
#include "collsim/workloads/replay/path.hpp"

namespace collsim::workloads {

/// Such as `allreduce of 8 B on 64 ranks` or `send of 1 KiB to rank 3 with tag 7`.
std::string describe_operation(const Operation& operation, const CallTable& calls);

/// Sums up the operations of a replay as they finish, and keeps its timeline.
class Profile {
 public:
  static constexpr PathCategory compute_category = 0;
  static constexpr PathCategory late_start_category = 1;
  static constexpr PathCategory busy_processor_category = 2;

  Profile(std::size_t process_count, std::size_t max_timeline_spans);

  /// A process starts (`change` is 1) or finishes (-1) an operation.
  void count_open_operation(Rank process, OperationKind kind, int change, Seconds now) {
    Activity& activity = activities_[process];
    if (activity.compute_count > 0) {
      compute_time_ += now - activity.since;
      if (activity.communication_count > 0) overlapped_time_ += now - activity.since;
    }
    activity.since = now;
    (kind == OperationKind::compute ? activity.compute_count : activity.communication_count) +=
        change;
  }

  /// Returns the category of the operation on a path.
  PathCategory record_operation(Rank process, const Operation& operation, const CallTable& calls,
                                Seconds start, Seconds end);

  /// `process_count` is of those that ran.
  WorkloadBreakdown create_breakdown(const Path& critical_path, Seconds time,
                                     int process_count) const;
  Trace take_timeline() { return std::move(timeline_); }

 private:
  struct Activity {
    Seconds since;
    int compute_count = 0;
    int communication_count = 0;
  };
  /// The index of a CallTotal, a size and a rank count.
  using CategoryKey = std::tuple<std::size_t, Count, std::size_t>;

  PathCategory find_category(const CategoryKey& key, const Operation& operation,
                             const CallTable& calls);
  void add_span(Rank process, std::string label, Bytes size, Seconds start, Seconds end);

  std::vector<Activity> activities_;
  Seconds compute_time_;
  Seconds overlapped_time_;
  std::vector<CallTotal> call_totals_;  ///< Send, receive, and then by collective.
  std::map<CategoryKey, PathCategory> categories_;
  std::vector<std::string> category_names_{"compute", "late start", "busy processor"};

  std::size_t max_timeline_spans_;
  Trace timeline_;
  std::vector<Seconds> track_ends_;
};

}  // namespace collsim::workloads
