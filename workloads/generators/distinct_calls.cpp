#include "collsim/workloads/generators/distinct_calls.hpp"

#include <bit>
#include <map>
#include <ranges>
#include <set>

#include "collsim/support/error.hpp"
#include "collsim/workloads/generators/generators.hpp"
#include "collsim/workloads/replay/call_planner.hpp"

namespace collsim::workloads {
namespace {

/// By collective, rank count and the bit width of the size.
using CallsByClass = std::map<std::tuple<Collective, int, int>, DistinctCall>;

Bytes get_spec_size(const CollectiveSpec& spec) { return spec.type.size() * spec.count; }

void add_job_calls(Workload& workload, Rank first_process, CallsByClass& found) {
  std::set<std::pair<CommunicatorId, CallId>> used;
  for (Rank rank = 0; rank < workload.get_rank_count(); ++rank) {
    if (!workload.is_representative(rank, 0)) continue;
    for_each_operation(workload, rank, [&used](const Operation& operation) {
      if (operation.kind == OperationKind::collective)
        used.emplace(operation.communicator, operation.call);
    });
  }
  const CallTable& calls = workload.get_calls();
  for (const auto& [communicator, call] : used) {
    const CollectiveSpec spec = create_spec(calls, communicator, calls.get_call(call));
    if (spec.second_group > 0 || spec.ranks() == 1 ||
        (spec.count == 0 && spec.collective != Collective::barrier))
      continue;
    const Bytes size = get_spec_size(spec);
    DistinctCall& smallest = found[{spec.collective, spec.ranks(),
                                    std::bit_width(static_cast<std::uint64_t>(size.value))}];
    if (!smallest.processes.empty() && get_spec_size(smallest.spec) <= size) continue;
    smallest = {spec, calls.get_communicator(communicator).members};
    for (Rank& process : smallest.processes) process += first_process;
  }
}

}  // namespace

std::vector<DistinctCall> list_distinct_calls(const std::vector<JobDescription>& jobs) {
  CallsByClass found;
  Rank first_process = 0;
  for (JobDescription job : jobs) {
    if (auto* list = std::get_if<StepList>(&job.source)) list->repeat_count = 1;
    try {
      add_job_calls(*open_workload(job), first_process, found);
    } catch (const NotApplicable& reason) {
      throw InputError{reason.what()};
    }
    first_process += job.rank_count;
  }
  return {std::from_range, found | std::views::values};
}

}  // namespace collsim::workloads
