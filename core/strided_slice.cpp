#include "collsim/core/strided_slice.hpp"

#include <cstdlib>

namespace collsim {
namespace {

bool has_disjoint_slices(const StridedSlice& slices) {
  return slices.first.length > 0 && std::abs(slices.stride) >= slices.first.length;
}

/// Null unless there is a handler, and the order of the slices cannot matter.
StridedStepHandler* find_handler(const Comm& comm, const StridedSlice& left,
                                 const StridedSlice& right) {
  StridedStepHandler* handler = comm.endpoint().context().strided_step_handler;
  const bool is_one_step = handler != nullptr && left.count > 1 && has_disjoint_slices(left) &&
                           has_disjoint_slices(right) &&
                           !left.get_hull().overlaps(right.get_hull());
  return is_one_step ? handler : nullptr;
}

}  // namespace

void copy_strided(const Comm& comm, const StridedSlice& from, const StridedSlice& to,
                  Location where) {
  if (to.first.empty()) return;
  StridedStepHandler* handler = find_handler(comm, from, to);
  if (handler != nullptr && handler->try_copy(comm, from, to, where)) return;
  for (Count index = 0; index < to.count; ++index) comm.copy(from[index], to[index], where);
}

void reduce_strided(const Comm& comm, const StridedSlice& sums, const StridedSlice& operands,
                    Location where) {
  if (sums.first.empty()) return;
  StridedStepHandler* handler = find_handler(comm, sums, operands);
  if (handler != nullptr && handler->try_reduce(comm, sums, operands, where)) return;
  for (Count index = 0; index < sums.count; ++index)
    comm.reduce(sums[index], operands[index], sums[index], where);
}

}  // namespace collsim
