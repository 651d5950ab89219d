#pragma once

#include "collsim/importers/c/rank_runtime.hpp"

namespace collsim::importers {

/// Counts a constructor call on `parent`, which all its members make, and returns a new context.
std::uint32_t make_child_context(Communicator& parent);

/// MPI_COMM_NULL if the running rank is not among `members`.
MPI_Comm create_comm_with_members(RankRuntime& rank, GroupMembers members, std::uint32_t context);

}  // namespace collsim::importers
