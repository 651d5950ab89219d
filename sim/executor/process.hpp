#pragma once

#include <span>
#include <vector>

#include "collsim/platform/flow_key.hpp"
#include "collsim/support/units.hpp"

namespace collsim::sim {

/// An MPI process. It outlives the calls that it joins, and may be in several at once; their host
/// work (overheads, copies and reductions) is serialised on its clock.
struct Process {
  Seconds clock;  ///< When the host work that it has been charged so far ends.
  platform::Device device;
};

/// One process for each entry of `hosts`, with its clock at zero.
std::vector<Process> create_processes(std::span<const platform::NodeId> hosts);

}  // namespace collsim::sim
