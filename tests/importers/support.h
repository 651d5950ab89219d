/* What the collectives of this directory share. It is plain MPI, so any mpicc compiles it. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define REDUCTION_PARAMETERS \
  const void *input, void *output, int count, MPI_Datatype type, MPI_Op op
#define BLOCK_PARAMETERS                                                                 \
  const void *input, int input_count, MPI_Datatype input_type, void *output, int count, \
      MPI_Datatype type
#define BCAST_PARAMETERS void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm
#define MIN(a, b) ((a) < (b) ? (a) : (b))

static inline int get_rank(MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

static inline int get_size(MPI_Comm comm) {
  int size;
  MPI_Comm_size(comm, &size);
  return size;
}

static inline MPI_Aint get_extent(MPI_Datatype type) {
  MPI_Aint lower_bound, extent;
  MPI_Type_get_extent(type, &lower_bound, &extent);
  return extent;
}

static inline char *get_element(const void *buffer, MPI_Aint index, MPI_Aint extent) {
  return (char *)buffer + index * extent;
}

/* Returns the buffer argument for `count` elements, and in `block` the pointer to free. */
static inline char *allocate_elements(MPI_Aint count, MPI_Datatype type, void **block) {
  MPI_Aint true_lower_bound, true_extent;
  MPI_Type_get_true_extent(type, &true_lower_bound, &true_extent);
  const MPI_Aint last_offset = (count > 0 ? count - 1 : 0) * get_extent(type);
  *block = malloc(true_extent + labs(last_offset));
  return (char *)*block - true_lower_bound - MIN(last_offset, 0);
}

static inline void copy_typed(const void *from, int from_count, MPI_Datatype from_type, void *to,
                              int to_count, MPI_Datatype to_type) {
  if (from == MPI_IN_PLACE || to == MPI_IN_PLACE || from == to) return;
  MPI_Sendrecv(from, from_count, from_type, 0, 0, to, to_count, to_type, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
}

static inline void copy_elements(const void *from, void *to, int count, MPI_Datatype type) {
  copy_typed(from, count, type, to, count, type);
}

/* The first element of a block, when `count` elements are cut into `size` blocks. */
static inline int get_block_start(int block, int count, int size) {
  return block * (count / size) + MIN(block, count % size);
}

#endif
