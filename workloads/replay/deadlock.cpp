#include "collsim/workloads/replay/deadlock.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collsim::workloads {
namespace {

struct BlockedProcess {
  std::uint32_t position = 0;
  const OpenOperation* awaited = nullptr;
};

/// Of a process's open operations, the one at its position is the one that blocks it. If it is
/// blocked in a wait, the operation that started last before that is the most likely.
std::map<Rank, BlockedProcess> find_blocked_processes(const Scheduler& scheduler) {
  std::map<Rank, BlockedProcess> blocked;
  for (Rank process = 0; process < std::ssize(scheduler.get_states()); ++process) {
    const auto& program = scheduler.get_states()[process].program;
    if (const auto position = program ? program->find_unfinished_position() : std::nullopt) {
      blocked[process] = {*position};
    }
  }
  for (const OpenOperation* open : scheduler.list_open_operations()) {
    const auto found = blocked.find(open->process);
    if (found == blocked.end()) continue;
    auto& [position, awaited] = found->second;
    if (awaited == nullptr ||
        position - open->operation.position < position - awaited->operation.position) {
      awaited = open;
    }
  }
  return blocked;
}

struct WaitEdge {
  std::string text;
  std::optional<Rank> awaited_process;
};

WaitEdge describe_wait(Rank process, const BlockedProcess& blocked, const Scheduler& scheduler,
                       const CollectiveHandler& collectives) {
  if (blocked.awaited == nullptr) {
    return {fmt::format("rank {} cannot start {}, as its dependencies form a cycle", process,
                        scheduler.describe_position(process, blocked.position))};
  }
  const Operation& operation = blocked.awaited->operation;
  const PlacedJob& job = scheduler.get_job(process);
  WaitEdge edge{fmt::format("rank {} waits in {} at {}", process,
                            describe_operation(operation, job.workload->get_calls()),
                            scheduler.describe_position(process, operation.position))};
  if (operation.kind == OperationKind::collective) {
    edge.awaited_process = collectives.find_absent_member(*blocked.awaited);
    edge.text += edge.awaited_process
                     ? fmt::format(", which rank {} has not entered", *edge.awaited_process)
                     : ", which all members have entered";
  } else if (operation.peer != any_source) {
    edge.awaited_process = job.first_process + operation.peer;
  }
  return edge;
}

}  // namespace

void check_programs_finished(const Scheduler& scheduler, const CollectiveHandler& collectives) {
  constexpr std::size_t max_listed_waits = 6;
  const std::map<Rank, BlockedProcess> blocked = find_blocked_processes(scheduler);
  if (blocked.empty()) return;

  // Follows the waits until they form a cycle or reach their cause, and lists the last of them.
  std::vector<std::string> waits;
  std::map<Rank, std::size_t> wait_indices;
  std::optional<Rank> process = blocked.begin()->first;
  while (process && blocked.contains(*process) &&
         wait_indices.emplace(*process, waits.size()).second) {
    WaitEdge edge = describe_wait(*process, blocked.at(*process), scheduler, collectives);
    waits.push_back(std::move(edge.text));
    process = edge.awaited_process;
  }
  std::string heading =
      fmt::format("{} of {} ranks cannot finish", blocked.size(), scheduler.get_states().size());
  std::size_t first = waits.size() - std::min(waits.size(), max_listed_waits);
  if (process && blocked.contains(*process)) {
    heading += fmt::format(", and {} wait in a cycle", waits.size() - wait_indices.at(*process));
    first = std::max(first, wait_indices.at(*process));
  } else if (process) {
    waits.push_back(fmt::format("rank {} has finished", *process));
  }
  throw ReplayFailure{
      name_of(FaultKind::deadlock),
      fmt::format("{}: {}", heading, fmt::join(std::span{waits}.subspan(first), "; "))};
}

}  // namespace collsim::workloads
