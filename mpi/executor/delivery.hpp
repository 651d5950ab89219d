#pragma once

// One piece of a message in the library's hands. The calls are to PMPI, so that the drop-in library
// does not intercept its own messages.

#include <mpi.h>

#include "collsim/core/transfer.hpp"

namespace collsim::mpi {

[[noreturn]] void throw_size_mismatch(const TransferDescriptor& receive,
                                      std::string_view comparison);
[[noreturn]] void throw_library_error(const TransferDescriptor& descriptor, int error);

struct Envelope {
  int peer;
  int tag;
  MPI_Comm comm;
};

/// Throws a Fault.
inline MPI_Request hand_over(const TransferDescriptor& descriptor, std::byte* address, int bytes,
                             Envelope to) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int error = descriptor.direction == Direction::send
                        ? PMPI_Isend(address, bytes, MPI_BYTE, to.peer, to.tag, to.comm, &request)
                        : PMPI_Irecv(address, bytes, MPI_BYTE, to.peer, to.tag, to.comm, &request);
  if (error != MPI_SUCCESS) throw_library_error(descriptor, error);
  return request;
}

/// Throws a Fault unless a finished piece has gone well, and was `bytes` long.
inline void check_delivery(const TransferDescriptor& descriptor, int bytes, int error,
                           const MPI_Status& status) {
  if (error != MPI_SUCCESS) throw_library_error(descriptor, error);
  if (descriptor.direction == Direction::send) return;
  int received = 0;
  PMPI_Get_count(&status, MPI_BYTE, &received);
  if (received != bytes) throw_size_mismatch(descriptor, received < bytes ? "fewer" : "more");
}

/// Lets go of a piece of a call that has failed.
void give_up(const TransferDescriptor& descriptor, MPI_Request& request);

}  // namespace collsim::mpi
