#include "collsim/scenarios/communicators.hpp"

#include "collsim/core/call/switch_use.hpp"
#include "collsim/platform/tree_manager.hpp"

namespace collsim::scenarios {

using platform::NodeId;

std::vector<NodeId> Communicators::hosts_of_ranks(std::vector<NodeId> of_processes) const {
  if (count == 1 && !active_set && selected_processes.empty()) return of_processes;
  Group members = active_set ? active_set->group_among(processes) : Group{processes};
  if (!selected_processes.empty()) {
    members = {.size = static_cast<int>(selected_processes.size()),
               .table = selected_processes.data()};
  }
  std::vector<NodeId> hosts;
  for (int index = 0; index < count; ++index) {
    for (Rank rank = 0; rank < members.size; ++rank) {
      const int member = members[rank];
      hosts.push_back(
          of_processes[interleaved ? member * count + index : index * processes + member]);
    }
  }
  return hosts;
}

std::vector<CollectiveSpec> make_specs(const CollectiveSpec& call,
                                       const platform::Description& platform,
                                       std::span<const NodeId> hosts) {
  platform::TreeManager manager{platform};
  std::vector<CollectiveSpec> specs;
  for (; !hosts.empty(); hosts = hosts.subspan(call.ranks())) {
    const auto own = hosts.first(call.ranks());
    CollectiveSpec& spec = specs.emplace_back(call);
    if (!call.nodes.empty()) spec.nodes.assign_range(own);
    if (needs_switch_tree(call)) spec.switch_tree = manager.admit(own);
  }
  return specs;
}

}  // namespace collsim::scenarios
