#include "collsim/core/call/shmem.hpp"

#include <fmt/core.h>

#include "collsim/support/error.hpp"

namespace collsim {

Group ActiveSet::group_among(int pes) const {
  constexpr int widest_stride = 30;
  if (start < 0 || size < 1 || log_stride < 0 || log_stride > widest_stride ||
      start + (Count{size - 1} << log_stride) >= pes) {
    throw CallError{
        fmt::format("an active set of {} from PE {} in steps of 2^{} is not within PEs 0 to {}",
                    size, start, log_stride, pes - 1)};
  }
  return {size, start, 1 << log_stride};
}

void check_shmem_reduction(const Datatype& type, const Op& op) {
  using enum PredefinedOp;
  const auto is = [&](auto... ops) { return ((op.predefined() == ops) || ...); };
  if (type.is_null() || !type.is_predefined() || !is(sum, prod, min, max, band, bor, bxor)) {
    throw CallError{
        "OpenSHMEM reduces predefined types, by sum, prod, min, max, band, bor or bxor"};
  }
  op.check_fits(type);
}

Call shmem_reduction(Buffers buffers, Bytes length, const Datatype& type, const Op& op) {
  check_shmem_reduction(type, op);
  if (length.value % type.size().value != 0) {
    throw CallError{
        fmt::format("{} bytes are not a whole number of {}", length.value, to_string(type))};
  }
  return {.collective = Collective::allreduce,
          .receive = {length.value / type.size().value, type},
          .op = op,
          .in_place = buffers.send == buffers.receive};
}

}  // namespace collsim
