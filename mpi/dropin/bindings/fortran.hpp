#pragma once

namespace collsim::dropin {

/// Open MPI's Fortran bindings, and MPICH's mpi_f08, call the `PMPI_` functions and so bypass a
/// profiling library. This points those imports of the loaded binding libraries at the drop-in's
/// `MPI_` functions; the bindings still convert the handles, statuses and sentinel addresses.
void redirect_fortran_bindings();

}  // namespace collsim::dropin
