#pragma once

// The messages of imported algorithms, which have tags of their own. They use the upper half of the
// library's tags, where each call and communicator has its own offset.

#include "collsim/core/tagged_envelope.hpp"
#include "collsim/mpi/executor/delivery.hpp"

namespace collsim::mpi {

/// `call_tag` is the tag that the message would have without an envelope.
Envelope get_tagged_envelope(const TransferDescriptor& descriptor, int call_tag, MPI_Comm comm);

/// Adds a finished piece of a receive to its envelope. Throws a Fault.
void record_tagged_delivery(const TransferDescriptor& descriptor, int call_tag, int error,
                            const MPI_Status& status);

}  // namespace collsim::mpi
