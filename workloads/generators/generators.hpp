#pragma once

#include <memory>

#include "collsim/workloads/description.hpp"
#include "collsim/workloads/graph/workload.hpp"

// Each throws NotApplicable if its parameters do not fit `rank_count`.
namespace collsim::workloads {

std::unique_ptr<Workload> create_step_workload(const StepList& list, int rank_count);
std::unique_ptr<Workload> create_transformer_workload(const Transformer& model, int rank_count);

/// Opens the trace, or creates the generator. Throws InputError too.
std::unique_ptr<Workload> open_workload(const JobDescription& job);

}  // namespace collsim::workloads
