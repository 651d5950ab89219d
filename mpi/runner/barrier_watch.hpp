#pragma once

#include <optional>

#include "collsim/mpi/runner/call_invoker.hpp"
#include "collsim/results/finding.hpp"

namespace collsim::mpi {

/// Makes a barrier that the spec's `root` enters late. Each rank that must wait for it sends it
/// word on leaving, so a word that comes before it has entered proves the barrier broken.
/// `side_channel` numbers the ranks as the spec does, and has no message in flight.
std::optional<Failure> watch_barrier(CallInvoker& barrier, const CollectiveSpec& spec,
                                     EndpointId rank, MPI_Comm side_channel);

}  // namespace collsim::mpi
