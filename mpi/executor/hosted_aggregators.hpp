#pragma once

#include <deque>
#include <list>

#include "collsim/core/chain/aggregation_endpoints.hpp"

namespace collsim::mpi {

/// The aggregators that a rank hosts in one call. Each is one more stack of the rank's endpoint.
class HostedAggregators {
 public:
  void give(Endpoint& host, const AggregationTask& aggregation_task);
  bool are_idle() const { return busy_ == 0; }
  void clear() {
    hosted_aggregators_.clear();
    busy_ = 0;
  }

  /// The aggregator that runs in a branch, if one does.
  std::optional<EndpointId> aggregator_in(BranchId branch_id) const;

  /// A tag offset that no branch uses, for the messages over one edge of a
  /// aggregator tree. Between two processes, no two edges get the same.
  static int edge_tag(const AggregationEndpoints& aggregators, EndpointId from, EndpointId to);

 private:
  struct Aggregator {
    EndpointId id = 0;
    std::list<AggregationTask> aggregation_tasks;
    CoroutineStack stack;
    Task task;
  };

  Task run_aggregation_tasks(Endpoint& host, Aggregator& aggregator);

  std::deque<Aggregator> hosted_aggregators_;
  int busy_ = 0;
};

}  // namespace collsim::mpi
