#include "collsim/mpi/runner/barrier_watch.hpp"

#include <fmt/core.h>

#include "collsim/mpi/executor/host.hpp"

namespace collsim::mpi {

std::optional<Failure> watch_barrier(CallInvoker& barrier, const CollectiveSpec& spec,
                                     EndpointId rank, MPI_Comm side_channel) {
  const EndpointId late = spec.root;
  const Group waiting = spec.membership_of(late).remote;
  const auto must_wait = [&](EndpointId other) {
    return other != late && other >= waiting.first && other < waiting.first + waiting.size;
  };
  constexpr int glances = 10;
  for (int glance = 0; rank == late && glance < glances; ++glance) {
    spend(Seconds{1e-3});
    int has_left = 0;
    MPI_Status word;
    PMPI_Iprobe(MPI_ANY_SOURCE, 0, side_channel, &has_left, &word);
    if (has_left == 0) continue;
    return Failure{FaultKind::early_exit,
                   fmt::format("it leaves the barrier before rank {} has entered", late),
                   word.MPI_SOURCE};
  }
  barrier.start();
  barrier.wait();
  if (must_wait(rank)) PMPI_Send(nullptr, 0, MPI_BYTE, late, 0, side_channel);
  for (EndpointId other = 0; rank == late && other < spec.ranks(); ++other) {
    if (must_wait(other))
      PMPI_Recv(nullptr, 0, MPI_BYTE, other, 0, side_channel, MPI_STATUS_IGNORE);
  }
  return std::nullopt;
}

}  // namespace collsim::mpi
