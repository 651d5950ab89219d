/* Threads make calls in every mode on their own communicators, with an op that frees a datatype. */
#include <pthread.h>

#include "expect.h"

enum { thread_count = 3, round_count = 12, count = 3000 };

static void add_and_free_type(void* in, void* inout, int* length, MPI_Datatype* type) {
  MPI_Datatype temporary;
  MPI_Type_contiguous(2, MPI_INT, &temporary);
  MPI_Type_free(&temporary);
  for (int i = 0; i < *length; ++i) ((int*)inout)[i] += ((int*)in)[i];
}

static void* run_thread(void* communicator) {
  const MPI_Comm comm = *(MPI_Comm*)communicator;
  int input[count] = {0}, outputs[3][count];
  MPI_Request requests[2];
  MPI_Allreduce_init(input, outputs[0], count, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, requests);
  for (int round = 0; round < round_count; ++round) {
    MPI_Op op;
    MPI_Op_create(add_and_free_type, 1, &op);
    input[count - 1] = round;
    MPI_Start(requests);
    MPI_Iallreduce(input, outputs[1], count, MPI_INT, op, comm, requests + 1);
    MPI_Allreduce(input, outputs[2], count, MPI_INT, op, comm);
    MPI_Op_free(&op);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; ++i) EXPECT(outputs[i][count - 1] == round * size);
  }
  MPI_Request_free(requests);
  MPI_Comm_free(communicator);
  return NULL;
}

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  EXPECT(provided == MPI_THREAD_MULTIPLE);
  read_rank_and_size(MPI_COMM_WORLD);
  MPI_Comm comms[thread_count];
  pthread_t threads[thread_count];
  for (int i = 0; i < thread_count; ++i) MPI_Comm_dup(MPI_COMM_WORLD, comms + i);
  for (int i = 0; i < thread_count; ++i) pthread_create(threads + i, NULL, run_thread, comms + i);
  for (int i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
  MPI_Finalize();
}
