/* Collectives to preload, each with one fault. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

static int rank_in(MPI_Comm comm) {
  int rank;
  PMPI_Comm_rank(comm, &rank);
  return rank;
}

/* Loses the last of 100 or more ints. */
int MPI_Allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  const int lost = type == MPI_INT32_T && op == MPI_SUM && count >= 100;
  return PMPI_Allreduce(send, receive, count - lost, type, op, comm);
}

/* Crashes on a root other than 0. */
int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  if (root > 0 && rank_in(comm) == root) raise(SIGSEGV);
  return PMPI_Bcast(buffer, count, type, root, comm);
}

/* Hangs on a count of zero. */
int MPI_Scatter(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm) {
  while (rank_in(comm) == root && send_count == 0) pause();
  return PMPI_Scatter(send, send_count, send_type, receive, receive_count, receive_type, root,
                      comm);
}

/* Returns an error for 1,000 or more elements. */
int MPI_Scan(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
             MPI_Comm comm) {
  return count >= 1000 ? MPI_ERR_COUNT : PMPI_Scan(send, receive, count, type, op, comm);
}

/* Waits for nobody. */
int MPI_Barrier(MPI_Comm comm) {
  (void)comm;
  return MPI_SUCCESS;
}
