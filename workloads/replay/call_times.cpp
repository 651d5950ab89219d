#include "collsim/workloads/replay/call_times.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

namespace collsim::workloads {
namespace {

/// Bounds the simulation of one call on many communicators at once.
constexpr Count max_family_message_count = 1'000'000;

struct ConcurrentRun {
  Seconds time;
  Count message_count = 0;
};

/// Starts the call of `operation` on all of `communicators` at time zero.
ConcurrentRun simulate_concurrently(const PlacedJob& job, Operation operation,
                                    std::span<const CommunicatorId> communicators,
                                    CallPlanner& planner, const ReplaySettings& settings,
                                    CallLog& log) {
  std::vector<std::shared_ptr<PlannedCall>> planned;
  planned.reserve(communicators.size());
  for (const CommunicatorId communicator : communicators) {
    operation.communicator = communicator;
    planned.push_back(planner.plan_call(job, operation));
  }
  ConcurrentRun run;
  settings.use_network([&](sim::Network& network) {
    std::vector<sim::Process> processes = sim::create_processes(settings.hosts);
    sim::Executor executor{&network, settings.platform->costs, settings.noise};
    std::vector<sim::Job*> started;
    for (std::size_t index = 0; index < planned.size(); ++index) {
      RankCalls& calls = planned[index]->calls;
      sim::Job& call = *started.emplace_back(&executor.add_job(calls, nullptr));
      const auto& members =
          job.workload->get_calls().get_communicator(communicators[index]).members;
      for (EndpointId id = 0; id < call.ranks; ++id)
        call.endpoints[id].bind_process(processes[job.first_process + members[id]]);
      for (EndpointId id = 0; id < call.ranks; ++id) executor.join(call, id, calls);
    }
    executor.run();
    for (const sim::Job* call : started) {
      run.time = std::max(run.time, call->end());
      run.message_count += call->messages;
      log.add_call(planned.front()->spec.collective, call->log.get_result(), call->messages);
    }
  });
  return run;
}

}  // namespace

std::vector<int> normalize_nodes(std::vector<int> nodes) {
  std::map<int, int> numbers;
  for (int& node : nodes)
    node = numbers.try_emplace(node, static_cast<int>(numbers.size())).first->second;
  return nodes;
}

void CallTimes::measure_call(const PlacedJob& job, const Operation& operation) {
  const CallTable& calls = job.workload->get_calls();
  const Communicator& communicator = calls.get_communicator(operation.communicator);
  if (needs_all_arguments(calls.get_call(operation.call).collective, communicator) ||
      find_time(job, operation))
    return;
  const auto [entry, is_new] = family_times_.try_emplace(
      {job.first_process, communicator.family, operation.call,
       normalize_nodes(planner_.list_hosts(job, operation.communicator))});
  if (is_new) entry->second = simulate_family(job, operation);
  times_[{job.first_process, operation.communicator, operation.call}] = entry->second;
}

/// Runs the call alone to count its messages, and then beside as many communicators of its family
/// as the limit allows. Those that share a node with it come first.
Seconds CallTimes::simulate_family(const PlacedJob& job, const Operation& operation) {
  const ConcurrentRun alone = simulate_concurrently(job, operation, {&operation.communicator, 1},
                                                    planner_, settings_, log_);
  std::vector<CommunicatorId> family =
      job.workload->get_calls().list_family(operation.communicator);
  const std::size_t family_size = family.size();
  std::ranges::rotate(family, std::ranges::find(family, operation.communicator));
  const auto own_hosts =
      std::ranges::to<std::set>(planner_.list_hosts(job, operation.communicator));
  std::ranges::stable_partition(family, [&](CommunicatorId other) {
    return std::ranges::any_of(planner_.list_hosts(job, other),
                               [&](auto host) { return own_hosts.contains(host); });
  });
  family.resize(std::clamp<std::size_t>(
      max_family_message_count / std::max<Count>(alone.message_count, 1), 1, family_size));
  if (family.size() * least_concurrency_.second < least_concurrency_.first * family_size) {
    least_concurrency_ = {family.size(), family_size};
  }
  // A chain's set-up is paid once, so with a chain the second run is the one to reuse.
  if (family.size() == 1 && !settings_.chain) return alone.time;
  if (settings_.chain && family.size() > 1)
    simulate_concurrently(job, operation, family, planner_, settings_, log_);
  return simulate_concurrently(job, operation, family, planner_, settings_, log_).time;
}

std::optional<Seconds> CallTimes::find_time(const PlacedJob& job,
                                            const Operation& operation) const {
  const auto found = times_.find({job.first_process, operation.communicator, operation.call});
  return found == times_.end() ? std::nullopt : std::optional{found->second};
}

std::string CallTimes::describe_approximation() const {
  if (times_.empty()) return {};
  const auto [count, total] = least_concurrency_;
  return fmt::format(
      "the time of each distinct collective is reused from one simulation beside {}, "
      "without other traffic",
      count == total ? "the groups that make the same call"
                     : fmt::format("some of the groups that make the same call (at the least, "
                                   "{} of {} ran)",
                                   count, total));
}

}  // namespace collsim::workloads
