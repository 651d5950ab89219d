/* One call of each kind that a trace records. On two ranks. */
#include <unistd.h>

#include "expect.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  read_rank_and_size(MPI_COMM_WORLD);
  const int peer = 1 - rank, counts[] = {1, 2}, displacements[] = {0, 1}, is_periodic = 0;
  double input[8] = {0}, output[8];
  int flag = 0;
  MPI_Request requests[2];
  MPI_Comm reversed, line;

  usleep(50000);
  MPI_Irecv(output, 8, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests);
  MPI_Isend(input, 2, MPI_DOUBLE, peer, 7, MPI_COMM_WORLD, requests + 1);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Send(input, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);

  MPI_Comm_split(MPI_COMM_WORLD, 0, peer, &reversed);
  if (rank == 0) MPI_Ssend(input, 3, MPI_INT, 0, 5, reversed);
  while (rank == 1 && !flag) MPI_Iprobe(MPI_ANY_SOURCE, 5, reversed, &flag, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Recv(output, 16, MPI_INT, MPI_ANY_SOURCE, 5, reversed, MPI_STATUS_IGNORE);
  MPI_Iallreduce(MPI_IN_PLACE, output, 2, MPI_FLOAT, MPI_MAX, reversed, requests);
  for (flag = 0; !flag;) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
  MPI_Comm_free(&reversed);

  MPI_Sendrecv(input, 1, MPI_INT, peer, 1, output, 2, MPI_INT, peer, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Gatherv(input, counts[rank], MPI_DOUBLE, output, counts, displacements, MPI_DOUBLE, 0,
              MPI_COMM_WORLD);
  MPI_Irecv(output, 1, MPI_INT, peer, 9, MPI_COMM_WORLD, requests);
  MPI_Cancel(requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Bcast_init(output, 4, MPI_DOUBLE, 1, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
  MPI_Start(requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Request_free(requests);

  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &is_periodic, 0, &line);
  MPI_Neighbor_alltoall(input, 1, MPI_DOUBLE, output, 1, MPI_DOUBLE, line);
  MPI_Finalize();
}
