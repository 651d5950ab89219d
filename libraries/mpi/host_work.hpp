#pragma once

#include "collsim/libraries/mpi/model.hpp"

namespace collsim::libraries {

/// Charges a rank for what the library's version of an algorithm does beyond ours: it copies the
/// whole vector, and allocates its temporary buffers in every call.
void charge_host_work(MpiFamily family, const Selection& selection, const Comm& comm,
                      const Invocation& call);

}  // namespace collsim::libraries
