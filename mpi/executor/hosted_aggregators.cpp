#include "collsim/mpi/executor/hosted_aggregators.hpp"

#include <algorithm>

#include "collsim/mpi/executor/tags.hpp"

namespace collsim::mpi {

static_assert(2 * SwitchTree::max_levels + 1 < edge_tag_count);

void HostedAggregators::give(Endpoint& host, const AggregationTask& aggregation_task) {
  const auto index =
      std::ranges::find(hosted_aggregators_, aggregation_task.aggregator, &Aggregator::id) -
      hosted_aggregators_.begin();
  Aggregator& aggregator = index < std::ssize(hosted_aggregators_)
                               ? hosted_aggregators_[index]
                               : hosted_aggregators_.emplace_back();
  aggregator.id = aggregation_task.aggregator;
  aggregator.aggregation_tasks.push_back(aggregation_task);
  if (aggregator.aggregation_tasks.size() > 1) return;
  ++busy_;
  aggregator.task = run_aggregation_tasks(host, aggregator);
  host.spawn_apart(aggregator.task, aggregator.stack,
                   static_cast<BranchId>(branch_id_count + index));
}

Task HostedAggregators::run_aggregation_tasks(Endpoint& host, Aggregator& aggregator) {
  for (; !aggregator.aggregation_tasks.empty(); aggregator.aggregation_tasks.pop_front()) {
    co_await aggregator.aggregation_tasks.front().make_task(
        host.context().aggregators->comm_of(host, aggregator.id));
  }
  --busy_;
}

std::optional<EndpointId> HostedAggregators::aggregator_in(BranchId branch_id) const {
  if (branch_id < branch_id_count) return std::nullopt;
  return hosted_aggregators_[branch_id - branch_id_count].id;
}

// A rank sponsors at most one switch of each depth, and at most one child of any switch.
int HostedAggregators::edge_tag(const AggregationEndpoints& aggregators, EndpointId from,
                                EndpointId to) {
  const auto depth_of = [&](EndpointId id) {
    return id < aggregators.ranks() ? SwitchTree::max_levels : aggregators[id].depth;
  };
  const bool rises = depth_of(to) < depth_of(from);
  return get_tags_per_call() - edge_tag_count + (rises ? 2 * depth_of(to) : 2 * depth_of(from) + 1);
}

}  // namespace collsim::mpi
