#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/platform/tree_manager.hpp"
#include "collsim/workloads/replay/scheduler.hpp"

namespace collsim::workloads {

/// A collective that is ready to run any number of times.
struct PlannedCall {
  explicit PlannedCall(CollectiveSpec complete_spec)
      : spec{std::move(complete_spec)}, calls{spec} {}

  CollectiveSpec spec;
  RankCalls calls;
};

/// A call's arguments as a spec without nodes or selection. The counts of a v-form are left equal.
CollectiveSpec create_spec(const CallTable& calls, CommunicatorId communicator,
                           const CallArguments& call);

/// Completes a workload's collectives with their nodes, switches and algorithm.
class CallPlanner {
 public:
  explicit CallPlanner(const ReplaySettings& settings)
      : settings_{settings}, tree_manager_{*settings.platform} {}

  /// Throws ReplayFailure if the members' arguments do not fit together.
  std::shared_ptr<PlannedCall> plan_call(const PlacedJob& job, const Operation& operation);
  std::vector<platform::NodeId> list_hosts(const PlacedJob& job, CommunicatorId communicator) const;

 private:
  const ReplaySettings& settings_;
  platform::TreeManager tree_manager_;
  /// A communicator is admitted at its first call, and keeps its grants.
  std::map<std::pair<Rank, CommunicatorId>, std::optional<SwitchTree>> switch_trees_;
  std::map<std::tuple<Rank, CommunicatorId, CallId>, std::shared_ptr<PlannedCall>> cache_;
  std::size_t cached_rank_count_ = 0;
};

}  // namespace collsim::workloads
