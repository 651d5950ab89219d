#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "collsim/results/trace.hpp"
#include "collsim/sim/network/cluster.hpp"
#include "collsim/study/backend.hpp"
#include "collsim/workloads/description.hpp"
#include "collsim/workloads/graph/workload.hpp"

namespace collsim::study {

/// About how many messages the point's workload sends, from the programs of a few ranks. Nothing if
/// that takes too long to find out. Throws as `open_workload` does.
std::optional<double> estimate_workload_messages(const Point& point);

/// A worker's side of the points that have a workload. It keeps the last workload, which the next
/// point often shares, and the verdict of every call that it has checked.
class WorkloadRunner {
 public:
  struct Request {
    const Point* point = nullptr;
    sim::Cluster* cluster = nullptr;
    std::span<const platform::NodeId> hosts;
    /// Sets the verdict, checks and reason of the row for one call. Null to check nothing.
    std::function<void(const CollectiveSpec&, Row&)> check_call;
    /// As the `beat` of a ProgressReportingNetwork.
    std::function<void(Count, bool)> report_progress;
    std::size_t max_timeline_spans = 0;
  };

  /// Fills in the point's row, and returns its timeline. Throws InputError for a damaged trace.
  Trace run_workload(const Request& request, Row& row);

 private:
  struct CallVerdict {
    Verdict verdict = Verdict::unchecked;
    std::string failure;
    std::string reason;
    bool is_counted = false;  ///< In the running point.
  };

  /// `repeat_count` replaces that of each list of steps.
  void open_jobs(const Point& point, std::optional<Count> repeat_count);
  Trace replay_jobs(const Request& request, Row& row);
  /// Throws ReplayFailure if the call fails its check.
  void check_once(const CollectiveSpec& spec, const Request& request, Row& row);

  std::vector<workloads::JobDescription> job_descriptions_;
  std::vector<std::unique_ptr<workloads::Workload>> jobs_;
  std::unordered_map<std::uint64_t, CallVerdict> verdicts_;  ///< By the digest of the case's text.
  Count checked_call_count_ = 0;
};

}  // namespace collsim::study
