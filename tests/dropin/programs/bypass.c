/* With an argument, it initialises MPI through the profiling interface. */
#include <mpi.h>

int main(int argc, char** argv) {
  (argc > 1 ? PMPI_Init : MPI_Init)(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
