#pragma once

#include "collsim/core/virtual_topology.hpp"
#include "collsim/mpi/executor/host.hpp"

namespace collsim::mpi {

/// A communicator with `topology` over the ranks of `parent`, in their order. Collective.
MPI_Comm create_topology_comm(MPI_Comm parent, const VirtualTopology& topology);

/// The topology of `comm`, from all its ranks. It is null if there is none, if it has too many
/// edges, or if it is a graph that is not symmetric. Collective over `private_comm`, which has the
/// same ranks.
VirtualTopology::Pointer gather_topology(MPI_Comm comm, MPI_Comm private_comm);

}  // namespace collsim::mpi
