#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int MPI_Allreduce(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  int rank, size, type_size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPI_Type_size(type, &type_size);
  void* incoming = malloc((size_t)count * type_size);
  if (input != MPI_IN_PLACE) memcpy(output, input, (size_t)count * type_size);
  for (int bit = 1; bit < size; bit *= 2) {
    MPI_Send(output, count, type, rank ^ bit, 0, comm);
    MPI_Recv(incoming, count, type, rank ^ bit, 0, comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(incoming, output, count, type, op);
  }
  free(incoming);
  return MPI_SUCCESS;
}
