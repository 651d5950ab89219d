/* Persistent collectives, completed through every wait and test function. On two ranks. */
#include "expect.h"

enum { function_count = 9 };

/* Completes both requests. */
static void complete_with(int function, MPI_Request requests[2]) {
  for (int done_count = 0; done_count < 2;) {
    int flag = 1, index = 0, indices[2];
    switch (function) {
      case 0:
        MPI_Wait(requests + done_count, MPI_STATUS_IGNORE);
        break;
      case 1:
        MPI_Test(requests + done_count, &flag, MPI_STATUS_IGNORE);
        break;
      case 2:
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        break;
      case 3:
        MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
        break;
      case 4:
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        break;
      case 5:
        MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
        break;
      case 6:
        MPI_Waitsome(2, requests, &flag, indices, MPI_STATUSES_IGNORE);
        break;
      case 7:
        MPI_Testsome(2, requests, &flag, indices, MPI_STATUSES_IGNORE);
        break;
      default:
        MPI_Request_get_status(requests[done_count], &flag, MPI_STATUS_IGNORE);
        if (flag) MPI_Wait(requests + done_count, MPI_STATUS_IGNORE);
    }
    EXPECT(index != MPI_UNDEFINED || !flag);
    EXPECT(flag != MPI_UNDEFINED);
    done_count += flag;
  }
}

static void test_every_completion_function(void) {
  int input, sum, broadcast, index;
  MPI_Request requests[2];
  MPI_Allreduce_init(&input, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
  MPI_Bcast_init(&broadcast, 1, MPI_INT, 1, MPI_COMM_WORLD, MPI_INFO_NULL, requests + 1);
  for (int function = 0; function < function_count; ++function) {
    input = function + rank;
    broadcast = rank * function;
    /* The ranks start them in opposite orders. */
    MPI_Start(requests + rank);
    MPI_Startall(1, requests + 1 - rank);
    complete_with(function, requests);
    EXPECT(sum == 2 * function + 1 && broadcast == function);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    EXPECT(index == MPI_UNDEFINED);
  }
  for (int i = 0; i < 2; ++i) MPI_Request_free(requests + i);
  EXPECT(requests[0] == MPI_REQUEST_NULL);
}

static void keep_left(void* in, void* inout, int* length, MPI_Datatype* type) {
  for (int i = 0; i < *length; ++i) ((int*)inout)[i] = ((int*)in)[i];
}

static void test_request_outlives_its_arguments(void) {
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Op op;
  MPI_Request requests[2];
  int input[2], first, exchanged[2], counts[] = {1, 1}, displacements[] = {1, 0};
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Type_contiguous(1, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(keep_left, 0, &op);
  MPI_Allreduce_init(input, &first, 1, type, op, comm, MPI_INFO_NULL, requests);
  MPI_Alltoallv_init(input, counts, displacements, type, exchanged, counts, displacements, type,
                     comm, MPI_INFO_NULL, requests + 1);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
  for (int round = 0; round < 3; ++round) {
    input[0] = input[1] = 10 * round + rank;
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(first == 10 * round && exchanged[0] == 10 * round + 1 && exchanged[1] == 10 * round);
  }
  for (int i = 0; i < 2; ++i) MPI_Request_free(requests + i);
}

static void test_progress_in_a_blocking_call(void) {
  enum { count = 1 << 16 };
  static int data[count];
  MPI_Request request;
  MPI_Allreduce_init(MPI_IN_PLACE, data, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &request);
  data[count - 1] = 1;
  MPI_Start(&request);
  if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
  PMPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT(data[count - 1] == 2);
  MPI_Request_free(&request);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  read_rank_and_size(MPI_COMM_WORLD);
  RUN(test_every_completion_function);
  RUN(test_request_outlives_its_arguments);
  RUN(test_progress_in_a_blocking_call);
  MPI_Finalize();
}
