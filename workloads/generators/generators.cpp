#include "collsim/workloads/generators/generators.hpp"

#include "collsim/workloads/chakra/chakra_reader.hpp"
#include "collsim/workloads/readers/readers.hpp"

namespace collsim::workloads {

std::unique_ptr<Workload> open_workload(const JobDescription& job) {
  if (const auto* list = std::get_if<StepList>(&job.source)) {
    return create_step_workload(*list, job.rank_count);
  }
  if (const auto* model = std::get_if<Transformer>(&job.source)) {
    return create_transformer_workload(*model, job.rank_count);
  }
  constexpr std::array readers_by_format{open_collsim_trace, open_chakra_trace, open_goal_trace,
                                         open_simgrid_trace};
  const auto& trace = std::get<TraceSource>(job.source);
  return readers_by_format[std::to_underlying(trace.format)](trace);
}

}  // namespace collsim::workloads
