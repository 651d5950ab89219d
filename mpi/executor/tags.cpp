#include "collsim/mpi/executor/tags.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/core.h>
#include <mpi.h>

#include "collsim/core/fault.hpp"

namespace collsim::mpi {
namespace {

/// Enough for `max_branches` branches, each with one nested level.
constexpr int min_tags_per_call = 1 << 12;
static_assert(make_branch_id(make_branch_id(main_branch_id, max_branches - 1),
                             one_digit_branch_count - 1) < min_tags_per_call - edge_tag_count);

/// A call takes more than the minimum only if this many calls can still be in flight.
constexpr int min_concurrent_calls = 2048;

std::atomic<int> tag_bound = 0;

}  // namespace

void read_tag_bound(MPI_Comm comm) {
  if (tag_bound != 0) return;
  int* largest = nullptr;
  int is_known = 0;
  PMPI_Comm_get_attr(comm, MPI_TAG_UB, static_cast<void*>(&largest), &is_known);
  constexpr int guaranteed = 32767;
  tag_bound = is_known != 0 ? *largest : guaranteed;
}

int spare_tag() {
  read_tag_bound(MPI_COMM_WORLD);
  return tag_bound;
}

int get_tags_per_call() {
  static const int count = std::clamp(spare_tag() / min_concurrent_calls, min_tags_per_call,
                                      branch_id_count + edge_tag_count);
  return count;
}

int get_branch_tag(BranchId branch_id) {
  if (branch_id == main_branch_id || branch_id < get_tags_per_call() - edge_tag_count)
    return branch_id;
  throw Fault{FaultKind::misuse,
              fmt::format("branches are nested too deeply for this MPI library's MPI_TAG_UB of {}",
                          spare_tag())};
}

}  // namespace collsim::mpi
