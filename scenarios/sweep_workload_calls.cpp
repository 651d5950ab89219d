#include "collsim/scenarios/read_workload.hpp"
#include "collsim/scenarios/workload_point.hpp"
#include "collsim/workloads/generators/distinct_calls.hpp"

namespace collsim::scenarios {

void sweep_workload_calls(const Section& scenario, const Overrides& overrides, Point& point) {
  if (point.spec.chain || point.workload->algorithm_name != automatic_name) {
    scenario.fail("", R"(tune tries the algorithms itself; remove "algorithm" and "chain")");
  }
  const auto& calls =
      scenario.object().blame([&]() -> const auto& { return overrides.workload_calls(point); });
  if (calls.empty())
    scenario.fail("/workload", "it makes no collective call that rules can select");
  Sweep& sweep = scenario.sweep();
  const auto& [spec, processes] = calls[sweep.choose(calls.size())];

  const std::vector<int> nodes_by_process = std::exchange(point.spec, spec).nodes;
  if (!nodes_by_process.empty()) {
    for (const Rank process : processes) point.spec.nodes.push_back(nodes_by_process[process]);
  }
  point.spec.selection =
      Selection{find_algorithm(spec.collective, CommunicatorKind::intra, automatic_name)};
  point.size = spec.type.size() * spec.count;
  point.communicators.selected_processes = processes;
  point.arrivals = {};
  point.workload.reset();
  sweep.record({"collective", std::string{name_of(spec.collective)}});
  sweep.record({"call_ranks", std::to_string(spec.ranks()), true});
  sweep.record({"size", std::to_string(point.size.value), true});
}

}  // namespace collsim::scenarios
