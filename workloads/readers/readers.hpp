#pragma once

#include <memory>

#include "collsim/workloads/description.hpp"
#include "collsim/workloads/graph/workload.hpp"

// Each throws an InputError with the file and line, at once or while its programs are read.
namespace collsim::workloads {

std::unique_ptr<Workload> open_collsim_trace(const TraceSource& trace);
std::unique_ptr<Workload> open_simgrid_trace(const TraceSource& trace);
std::unique_ptr<Workload> open_goal_trace(const TraceSource& trace);

}  // namespace collsim::workloads
