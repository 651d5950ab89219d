#pragma once

#include "collsim/core/call/call.hpp"

namespace collsim {

/// The PEs that take part in an OpenSHMEM collective.
struct ActiveSet {
  int start = 0;
  int log_stride = 0;
  int size = 1;

  /// Throws a CallError unless all of its members are among `pes`.
  Group group_among(int pes) const;
};

/// One PE's `shmem_<type>_<op>_to_all`, as the allreduce that serves it on the active set's group.
/// Throws CallError.
Call shmem_reduction(Buffers buffers, Bytes length, const Datatype& type, const Op& op);

/// Throws a CallError unless OpenSHMEM has this reduction.
void check_shmem_reduction(const Datatype& type, const Op& op);

}  // namespace collsim
