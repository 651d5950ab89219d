/* MPI 4: the Sessions model, large-count collectives and large-count datatypes. On two ranks. */
#include <string.h>

#include "expect.h"

static MPI_Comm comm;

static void test_large_count_collectives(void) {
  const MPI_Count counts[] = {1, 2};
  const MPI_Aint displacements[] = {2, 0};
  int input[] = {rank + 1, rank + 1}, output[3] = {0};
  MPI_Request request;
  MPI_Allgatherv_c(input, counts[rank], MPI_INT, output, counts, displacements, MPI_INT, comm);
  EXPECT(output[0] == 2 && output[1] == 2 && output[2] == 1);
  MPI_Iscan_c(input, output, 2, MPI_INT, MPI_SUM, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT(output[1] == 1 + 2 * rank);
  MPI_Allreduce_init_c(input, output, 2, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  EXPECT(output[1] == 3);
}

static void test_large_count_datatypes(void) {
  const MPI_Count lengths[] = {2, 1}, indices[] = {5, 1}, offsets[] = {24, 4}, sizes[] = {8, 6};
  const MPI_Datatype parts[] = {MPI_INT, MPI_SHORT};
  const int distributions[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  const int block_sizes[] = {2, MPI_DISTRIBUTE_DFLT_DARG}, grid[] = {2, 2};
  enum { type_count = 12, buffer_size = 1024 };
  MPI_Datatype types[type_count];
  MPI_Type_contiguous_c(3, MPI_INT, types);
  MPI_Type_vector_c(3, 2, 4, MPI_INT, types + 1);
  MPI_Type_create_hvector_c(3, 2, 20, MPI_INT, types + 2);
  MPI_Type_indexed_c(2, lengths, indices, MPI_INT, types + 3);
  MPI_Type_create_hindexed_c(2, lengths, offsets, MPI_INT, types + 4);
  MPI_Type_create_indexed_block_c(2, 2, indices, MPI_INT, types + 5);
  MPI_Type_create_hindexed_block_c(2, 2, offsets, MPI_INT, types + 6);
  MPI_Type_create_struct_c(2, lengths, offsets, parts, types + 7);
  MPI_Type_create_subarray_c(2, sizes, lengths, indices, MPI_ORDER_C, MPI_INT, types + 8);
  MPI_Type_create_darray_c(4, 3, 2, sizes, distributions, block_sizes, grid, MPI_ORDER_C, MPI_INT,
                           types + 9);
  MPI_Type_create_resized_c(types[1], 0, 100, types + 10);
  MPI_Type_vector(2, 1, 2, types[0], types + 11);
  unsigned char source[buffer_size], expected[buffer_size], received[buffer_size];
  for (int i = 0; i < buffer_size; ++i) source[i] = i % 251;
  for (int i = 0; i < type_count; ++i) {
    int length = 0;
    MPI_Type_commit(types + i);
    MPI_Pack(source, 2, types[i], expected, buffer_size, &length, comm);
    if (rank == 0) MPI_Bcast(source, 2, types[i], 0, comm);
    if (rank == 1) MPI_Bcast(received, length, MPI_PACKED, 0, comm);
    EXPECT(rank == 0 || memcmp(received, expected, length) == 0);
  }
  for (int i = 0; i < type_count; ++i) MPI_Type_free(types + i);
}

int main(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  read_rank_and_size(comm);
  RUN(test_large_count_collectives);
  RUN(test_large_count_datatypes);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}
