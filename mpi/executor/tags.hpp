#pragma once

#include <mpi.h>

#include "collsim/core/task.hpp"

namespace collsim::mpi {

/// Reads MPI_TAG_UB from `comm`, once. Needed only where MPI_COMM_WORLD may not exist.
void read_tag_bound(MPI_Comm comm);

/// A tag that no Communicator uses: the library's largest.
int spare_tag();

/// The consecutive tags that one call owns: first those of its branches, then `edge_tag_count` for
/// the edges of an aggregation tree.
int get_tags_per_call();
inline constexpr int edge_tag_count = 64;

/// A branch's offset in its call's tags. Throws a Fault if MPI_TAG_UB leaves it none.
int get_branch_tag(BranchId branch_id);

}  // namespace collsim::mpi
