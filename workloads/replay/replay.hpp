#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/platform/description.hpp"
#include "collsim/platform/noise.hpp"
#include "collsim/results/trace.hpp"
#include "collsim/results/workload_breakdown.hpp"
#include "collsim/sim/network/network.hpp"
#include "collsim/workloads/description.hpp"
#include "collsim/workloads/graph/workload.hpp"

namespace collsim::workloads {

/// A workload that is well formed cannot finish, or one of its calls fails.
class ReplayFailure : public std::runtime_error {
 public:
  /// `kind` is as Row::failure.
  ReplayFailure(std::string_view kind, const std::string& message)
      : std::runtime_error{message}, kind_{kind} {}

  const std::string& get_kind() const { return kind_; }

 private:
  std::string kind_;
};

/// Processes are numbered through all jobs, in order.
struct ReplaySettings {
  const Description* description = nullptr;
  const platform::Description* platform = nullptr;
  /// Whether computation and point-to-point messages follow `platform->loggops`.
  bool uses_loggops = false;
  /// Passes an idle network at time zero to its argument. Calls never overlap.
  std::function<void(const std::function<void(sim::Network&)>&)> use_network;
  std::span<const platform::NodeId> hosts;  ///< One for each process.
  std::span<const Seconds> arrivals;        ///< Of the first processes, or of none.
  platform::Noise noise;
  std::shared_ptr<const Chain> chain;
  /// Sets the selection of a call that is otherwise complete, and may verify it. It is called
  /// before the call first runs.
  std::function<void(CollectiveSpec&)> prepare_call;
  std::size_t max_timeline_spans = 0;
};

struct ReplayResult {
  Seconds time;
  Count message_count = 0;
  std::vector<Seconds> job_ends;
  WorkloadBreakdown breakdown;
  std::vector<Decline> declines;
  std::string approximation;
  Trace timeline;
};

/// Runs `jobs` side by side. Throws InputError for a damaged trace, ReplayFailure, the Fault of an
/// algorithm, and what the network and `prepare_call` throw.
ReplayResult replay_workloads(std::span<const std::unique_ptr<Workload>> jobs,
                              const ReplaySettings& settings);

}  // namespace collsim::workloads
