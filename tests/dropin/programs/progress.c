/* On two ranks. In each test, rank 0 blocks or polls in some function while rank 1 first waits for
   a non-blocking allreduce, which needs several steps from rank 0. */
#include "expect.h"

enum { count = 1 << 17 };
static int input[count], output[count], *window_memory;
static MPI_Comm background;
static MPI_Request pending;
static MPI_Win window;

static void start_allreduce(void) {
  output[count - 1] = 0;
  MPI_Iallreduce(input, output, count, MPI_INT, MPI_SUM, background, &pending);
}

static void finish_allreduce(void) {
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  EXPECT(output[count - 1] == 3);
}

#define WITH_PENDING_ALLREDUCE(...)    \
  do {                                 \
    start_allreduce();                 \
    if (rank == 1) finish_allreduce(); \
    __VA_ARGS__;                       \
    if (rank == 0) finish_allreduce(); \
  } while (0)

static void test_one_sided(void) {
  WITH_PENDING_ALLREDUCE(
      MPI_Win_allocate(8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &window_memory, &window));
  WITH_PENDING_ALLREDUCE(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
  MPI_Group world, peer;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &rank, &peer);
  int is_done = 0;
  WITH_PENDING_ALLREDUCE(
      if (rank == 0) {
        MPI_Win_post(peer, 0, window);
        while (!is_done) MPI_Win_test(window, &is_done);
      } else {
        MPI_Win_start(peer, 0, window);
        MPI_Win_complete(window);
      });
  WITH_PENDING_ALLREDUCE(MPI_Win_free(&window));
}

static void test_file(void) {
  MPI_File file;
  const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY;
  WITH_PENDING_ALLREDUCE(MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &file));
  WITH_PENDING_ALLREDUCE(
      MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
  WITH_PENDING_ALLREDUCE(MPI_File_close(&file));
}

static void test_neighborhood(void) {
  MPI_Comm ring;
  int is_periodic = 1, neighbors[2];
  WITH_PENDING_ALLREDUCE(MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &is_periodic, 0, &ring));
  WITH_PENDING_ALLREDUCE(MPI_Neighbor_allgather(&rank, 1, MPI_INT, neighbors, 1, MPI_INT, ring));
  EXPECT(neighbors[0] == 1 - rank);
}

static void test_nonblocking_duplicate(void) {
  MPI_Comm duplicate;
  MPI_Request request;
  MPI_Comm_idup(MPI_COMM_WORLD, &duplicate, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  WITH_PENDING_ALLREDUCE(MPI_Barrier(duplicate));
}

static void test_calls_that_are_not_intercepted(void) {
  int value = 0;
  WITH_PENDING_ALLREDUCE(PMPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD));
  start_allreduce();
  PMPI_Wait(&pending, MPI_STATUS_IGNORE);
}

/* The buffer is over 2 GiB. Nothing is transferred, so its pages are never touched. */
static void test_large_sendrecv_replace(void) {
#ifdef OPEN_MPI /* MPICH copies the buffer even then. */
  const int element_count = (1 << 28) + 1;
  double* data = malloc(sizeof(double) * element_count);
  WITH_PENDING_ALLREDUCE(MPI_Sendrecv_replace(data, element_count, MPI_DOUBLE, MPI_PROC_NULL, 0,
                                              MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  free(data);
#endif
}

static int callback_count;

static int reduce_on_deletion(MPI_Comm comm, int keyval, void* value, void* state) {
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  EXPECT(sum == size);
  ++callback_count;
  return MPI_SUCCESS;
}

static void test_collective_in_communicator_callback(void) {
  MPI_Comm comm;
  int keyval;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, reduce_on_deletion, &keyval, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_attr(comm, keyval, NULL);
  callback_count = 0;
  WITH_PENDING_ALLREDUCE(MPI_Comm_free(&comm));
  EXPECT(callback_count == 1);
}

static int synchronise_on_deletion(MPI_Datatype type, int keyval, void* value, void* state) {
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  ++callback_count;
  return MPI_SUCCESS;
}

static void add_integers(void* in, void* inout, int* length, MPI_Datatype* type) {
  int type_size;
  MPI_Type_size(*type, &type_size);
  for (int i = 0; i < *length * type_size / 4; ++i) ((int*)inout)[i] += ((int*)in)[i];
}

static void test_collective_in_datatype_callback(void) {
  MPI_Datatype type;
  MPI_Op op;
  int keyval;
  MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, synchronise_on_deletion, &keyval, NULL);
  MPI_Type_contiguous(1, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Type_set_attr(type, keyval, NULL);
  MPI_Op_create(add_integers, 1, &op);
  callback_count = output[count - 1] = 0;
  MPI_Iallreduce(input, output, count, type, op, background, &pending);
  MPI_Type_free(&type);
  MPI_Op_free(&op);
  finish_allreduce();
  EXPECT(callback_count == 1);
}

/* MPICH has 2,048 context ids, so a private duplicate of each communicator would exhaust them. */
static void test_many_communicators(void) {
  enum { communicator_count = 1500 };
  static MPI_Comm comms[communicator_count];
  for (int i = 0; i < communicator_count; ++i) MPI_Comm_dup(MPI_COMM_SELF, comms + i);
  for (int i = 0; i < communicator_count; ++i) MPI_Comm_free(comms + i);
}

/* More calls are pending than MPICH has tags for, and rank 1 starts none until rank 0 has started all. */
static void test_starting_a_call_never_blocks(void) {
  enum { call_count = 2500 };
  static MPI_Request requests[call_count];
  static int values[call_count];
  if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < call_count; ++i) {
    values[i] = rank * i;
    MPI_Ibcast(values + i, 1, MPI_INT, 1, background, requests + i);
  }
  if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  MPI_Waitall(call_count, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < call_count; ++i) EXPECT(values[i] == i);
}

static int wait_on_deletion(MPI_Comm comm, int keyval, void* value, void* state) {
  finish_allreduce();
  start_allreduce();
  finish_allreduce();
  ++callback_count;
  return MPI_SUCCESS;
}

static void test_wait_in_finalize_callback(void) {
  int keyval;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, wait_on_deletion, &keyval, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
  callback_count = 0;
  start_allreduce();
  MPI_Finalize();
  EXPECT(callback_count == 1);
}

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  EXPECT(provided == MPI_THREAD_FUNNELED);
  MPI_Query_thread(&provided);
  EXPECT(provided == MPI_THREAD_FUNNELED);
  read_rank_and_size(MPI_COMM_WORLD);
  MPI_Comm_dup(MPI_COMM_WORLD, &background);
  input[count - 1] = rank + 1;
  RUN(test_one_sided);
  RUN(test_file);
  RUN(test_neighborhood);
  RUN(test_nonblocking_duplicate);
  RUN(test_calls_that_are_not_intercepted);
  RUN(test_large_sendrecv_replace);
  RUN(test_collective_in_communicator_callback);
  RUN(test_collective_in_datatype_callback);
  RUN(test_many_communicators);
  RUN(test_starting_a_call_never_blocks);
  RUN(test_wait_in_finalize_callback);
}
