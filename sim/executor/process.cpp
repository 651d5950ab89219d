#include "collsim/sim/executor/process.hpp"

namespace collsim::sim {

std::vector<Process> create_processes(std::span<const platform::NodeId> hosts) {
  std::vector<Process> processes;
  processes.reserve(hosts.size());
  for (const platform::Device& device : platform::assign_devices(hosts)) {
    processes.push_back({.device = device});
  }
  return processes;
}

}  // namespace collsim::sim
