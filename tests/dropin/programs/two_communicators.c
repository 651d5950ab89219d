/* Two barriers on one communicator, and then one on its duplicate. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Comm duplicate;
  MPI_Init(&argc, &argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &duplicate);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(duplicate);
  MPI_Comm_free(&duplicate);
  return MPI_Finalize();
}
