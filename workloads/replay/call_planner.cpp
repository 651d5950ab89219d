#include "collsim/workloads/replay/call_planner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/core/call/switch_use.hpp"
#include "collsim/support/error.hpp"

namespace collsim::workloads {
namespace {

/// Of all cached calls together; it bounds the memory of a trace whose sizes never repeat.
constexpr std::size_t max_cached_rank_count = 1 << 22;
/// What a cached call costs besides its ranks, in the same unit.
constexpr std::size_t cached_call_overhead = 256;

void insert_counts(const std::vector<Count>& counts, EndpointId member, CollectiveSpec& spec) {
  const Count ranks = spec.ranks();
  const Membership membership = spec.membership_of(member);
  spec.counts.resize(is_alltoall(spec.collective) ? ranks * ranks : ranks);
  Count offset = membership.remote.first;
  if (has_root(spec.collective)) offset = member;
  if (is_alltoall(spec.collective)) offset += member * ranks;
  if (is_reduce_scatter(spec.collective)) offset = membership.local.first;
  std::ranges::copy(counts, spec.counts.begin() + offset);
}

/// Combines what each member knows: its counts and, on an inter-communicator, the root and type.
CollectiveSpec gather_spec(Workload& workload, const Operation& operation) {
  const CallTable& calls = workload.get_calls();
  const std::vector<Rank>& members = calls.get_communicator(operation.communicator).members;
  CollectiveSpec spec = create_spec(calls, operation.communicator, calls.get_call(operation.call));
  for (EndpointId member = 0; member < spec.ranks(); ++member) {
    const auto arguments =
        workload.read_arguments(members[member], operation.communicator, operation.tag);
    if (!arguments) {
      throw InputError{fmt::format("rank {} ends without making this call", members[member])};
    }
    if (has_counts(spec.collective) && arguments->counts.empty()) continue;
    const CallArguments& call = calls.get_call(arguments->call);
    if (call.collective != spec.collective) {
      throw InputError{
          fmt::format("rank {} calls {} in its place", members[member], name_of(call.collective))};
    }
    if (has_counts(spec.collective)) insert_counts(arguments->counts, member, spec);
    if (call.root == CallArguments::unknown_root) continue;
    spec.root = call.root;
    spec.count = std::max(spec.count, call.count);
    spec.type = calls.get_element_type(call.element_type).type;
    if (is_reduction(spec.collective)) spec.op = calls.get_element_type(call.element_type).op;
  }
  return spec;
}

}  // namespace

CollectiveSpec create_spec(const CallTable& calls, CommunicatorId communicator,
                           const CallArguments& call) {
  const Communicator& groups = calls.get_communicator(communicator);
  const ElementType& element = calls.get_element_type(call.element_type);
  return {.collective = call.collective,
          .first_group = static_cast<int>(groups.members.size()) - groups.second_group_size,
          .second_group = groups.second_group_size,
          .root = call.root,
          .count = call.count,
          .type = element.type,
          .op = is_reduction(call.collective) ? element.op : Op{},
          .in_place = call.in_place,
          .topology = call.topology};
}

std::vector<platform::NodeId> CallPlanner::list_hosts(const PlacedJob& job,
                                                      CommunicatorId communicator) const {
  std::vector<platform::NodeId> hosts =
      job.workload->get_calls().get_communicator(communicator).members;
  for (platform::NodeId& host : hosts) host = settings_.hosts[job.first_process + host];
  return hosts;
}

std::shared_ptr<PlannedCall> CallPlanner::plan_call(const PlacedJob& job,
                                                    const Operation& operation) {
  const std::tuple key{job.first_process, operation.communicator, operation.call};
  if (const auto known = cache_.find(key); known != cache_.end()) return known->second;

  const CallTable& calls = job.workload->get_calls();
  const CallArguments& call = calls.get_call(operation.call);
  const Communicator& communicator = calls.get_communicator(operation.communicator);
  const bool is_gathered = needs_all_arguments(call.collective, communicator);
  CollectiveSpec spec;
  try {
    spec = is_gathered ? gather_spec(*job.workload, operation)
                       : create_spec(calls, operation.communicator, call);
    spec.validate();
  } catch (const InputError& error) {
    throw ReplayFailure{name_of(FaultKind::size_mismatch),
                        fmt::format("{}: {}: {}",
                                    job.workload->describe_position(
                                        communicator.members[operation.peer], operation.position),
                                    describe_operation(operation, calls), error.what())};
  }
  const std::vector<platform::NodeId> hosts = list_hosts(job, operation.communicator);
  if (std::set(hosts.begin(), hosts.end()).size() < hosts.size()) spec.nodes = hosts;
  spec.chain = settings_.chain;
  const auto find_switches = [&] {
    if (spec.switch_tree || !needs_switch_tree(spec)) return;
    const auto [tree, is_new] =
        switch_trees_.try_emplace({job.first_process, operation.communicator});
    if (is_new) tree->second = tree_manager_.admit(hosts);
    spec.switch_tree = tree->second;
  };
  find_switches();
  settings_.prepare_call(spec);
  // Only now is the algorithm known, which may be a GPU kernel that uses switches.
  find_switches();

  auto planned = std::make_shared<PlannedCall>(std::move(spec));
  if (is_gathered) return planned;
  cached_rank_count_ += hosts.size() + cached_call_overhead;
  if (cached_rank_count_ > max_cached_rank_count) {
    cache_.clear();
    cached_rank_count_ = 0;
  }
  return cache_[key] = planned;
}

}  // namespace collsim::workloads
