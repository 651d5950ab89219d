#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                      \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition); \
      _Exit(1);                                                                \
    }                                                                          \
  } while (0)

/* Names the test on standard output first, so that a timeout shows which one hangs. */
#define RUN(test)                             \
  do {                                        \
    if (rank == 0) puts(#test), fflush(NULL); \
    test();                                   \
  } while (0)

/* Open MPI 4 has the persistent collectives as an extension. */
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Alltoallv_init MPIX_Alltoallv_init
#define MPI_Barrier_init MPIX_Barrier_init
#define MPI_Bcast_init MPIX_Bcast_init
#define MPI_Neighbor_alltoall_init MPIX_Neighbor_alltoall_init
#endif

static int rank, size;

static inline void read_rank_and_size(MPI_Comm comm) {
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
}
