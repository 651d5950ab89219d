/* Preloaded ahead of the drop-in, or alone: prints rank 0's time from MPI_Init to MPI_Finalize. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static double start;

int MPI_Init(int* argc, char*** argv) {
  const int error = ((int (*)(int*, char***))dlsym(RTLD_NEXT, "MPI_Init"))(argc, argv);
  PMPI_Barrier(MPI_COMM_WORLD);
  start = PMPI_Wtime();
  return error;
}

int MPI_Finalize(void) {
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("\nelapsed_s=%.9f\n", PMPI_Wtime() - start);
  return ((int (*)(void))dlsym(RTLD_NEXT, "MPI_Finalize"))();
}
