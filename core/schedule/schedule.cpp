#include "collsim/core/schedule/schedule.hpp"

namespace collsim {

std::vector<StepId> RankSchedule::sort_topologically() const {
  std::vector<StepId> order;
  std::vector<std::uint32_t> taken_counts(threads.size());
  for (std::size_t previous_size = 1; previous_size != order.size();) {
    previous_size = order.size();
    for (std::uint32_t thread = 0; thread < threads.size(); ++thread) {
      for (std::uint32_t& index = taken_counts[thread]; index < threads[thread].size(); ++index) {
        const std::optional<StepId>& dependency = threads[thread][index].dependency;
        if (dependency && taken_counts[dependency->thread] <= dependency->index) break;
        order.push_back({thread, index});
      }
    }
  }
  return order;
}

}  // namespace collsim
