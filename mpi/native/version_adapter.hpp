#pragma once

// What the supported MPI libraries name differently.

#include <mpi.h>

// COLLSIM_PERSISTENT(Allreduce) is the function that creates a persistent allreduce. It is not
// defined for a library that has none. Open MPI 5 has MPI 4's names, although it claims MPI 3.1.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define COLLSIM_PERSISTENT(name) MPI_##name##_init
#elif defined(OPEN_MPI)
#include <mpi-ext.h>
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
#define COLLSIM_PERSISTENT(name) MPIX_##name##_init
#endif
#endif
