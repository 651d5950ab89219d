#include "collsim/mpi/executor/delivery.hpp"

#include <fmt/core.h>

#include "collsim/mpi/executor/host.hpp"

namespace collsim::mpi {

void throw_size_mismatch(const TransferDescriptor& receive, std::string_view comparison) {
  throw Fault{
      FaultKind::size_mismatch,
      fmt::format("it receives {} bytes into {}, but rank {} sends {}", receive.size().value,
                  receive.is_control ? "an integer" : to_string(receive.slice), receive.peer,
                  comparison),
      receive.where};
}

void throw_library_error(const TransferDescriptor& descriptor, int error) {
  int kind = error;
  PMPI_Error_class(error, &kind);
  if (kind == MPI_ERR_TRUNCATE) throw_size_mismatch(descriptor, "more");
  throw Fault{
      FaultKind::crash,
      fmt::format("a message to or from rank {} failed: {}", descriptor.peer, error_text(error)),
      descriptor.where};
}

void give_up(const TransferDescriptor& descriptor, MPI_Request& request) {
  if (request == MPI_REQUEST_NULL) return;
  if (descriptor.direction == Direction::receive) PMPI_Cancel(&request);
  PMPI_Request_free(&request);
}

}  // namespace collsim::mpi
