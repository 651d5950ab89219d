#pragma once

#include <memory>

#include "collsim/workloads/description.hpp"
#include "collsim/workloads/graph/workload.hpp"

namespace collsim::workloads {

/// Throws an InputError with the file, and the byte offset or node id.
std::unique_ptr<Workload> open_chakra_trace(const TraceSource& trace);

}  // namespace collsim::workloads
