/* Reductions in the style of an MPI library. The tests also derive faulty variants from them. */
#include "support.h"

size_t segment_size = 8192;

int allreduce_doubling(REDUCTION_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  void *block;
  char *partial = output, *incoming = allocate_elements(count, type, &block);
  copy_elements(input, output, count, type);
  for (int bit = 1; bit < size; bit *= 2) {
    const int peer = rank ^ bit;
    MPI_Sendrecv(partial, count, type, peer, 0, incoming, count, type, peer, 0, comm, MPI_STATUS_IGNORE);
    if (peer > rank) {
      char *lower = partial;
      partial = incoming;
      incoming = lower;
    }
    MPI_Reduce_local(incoming, partial, count, type, op);
  }
  copy_elements(partial, output, count, type);
  free(block);
  return MPI_SUCCESS;
}

int allreduce_ring(REDUCTION_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  const MPI_Aint extent = get_extent(type);
  void *block;
  char *incoming = allocate_elements(count / size + 1, type, &block);
  copy_elements(input, output, count, type);
  for (int step = 0; step < 2 * (size - 1); ++step) {
    const int sent = (rank + 2 * size - step - 1) % size, received = (sent + size - 1) % size;
    const int sent_start = get_block_start(sent, count, size);
    const int sent_count = get_block_start(sent + 1, count, size) - sent_start;
    const int start = get_block_start(received, count, size);
    const int length = get_block_start(received + 1, count, size) - start;
    const int is_reducing = step < size - 1;
    char *target = get_element(output, start, extent), *source = get_element(output, sent_start, extent);
    MPI_Sendrecv(source, sent_count, type, next, 0, is_reducing ? incoming : target, length, type, previous, 0, comm, MPI_STATUS_IGNORE);
    if (is_reducing) MPI_Reduce_local(incoming, target, length, type, op);
  }
  free(block);
  return MPI_SUCCESS;
}

int allreduce_halving(const void *input, void *output, size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint extent = get_extent(type);
  struct Range { size_t start, length; } kept[32] = {{0, count}}, given[32];
  int level = 0;
  char *incoming = malloc(count * extent);
  if (input != MPI_IN_PLACE) memcpy(output, input, count * extent);
  for (int bit = 1; bit < size; bit *= 2, ++level) {
    const struct Range whole = kept[level], lower = {whole.start, whole.length / 2};
    const struct Range upper = {whole.start + lower.length, whole.length - lower.length};
    const struct Range own = kept[level + 1] = rank & bit ? upper : lower;
    given[level] = rank & bit ? lower : upper;
    MPI_Sendrecv(get_element(output, given[level].start, extent), given[level].length, type, rank ^ bit, 0, incoming, own.length, type, rank ^ bit, 0, comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(incoming, get_element(output, own.start, extent), own.length, type, op);
  }
  while (level-- > 0) {
    const int peer = rank ^ 1 << level;
    MPI_Sendrecv(get_element(output, kept[level + 1].start, extent), kept[level + 1].length, type, peer, 0, get_element(output, given[level].start, extent), given[level].length, type, peer, 0, comm, MPI_STATUS_IGNORE);
  }
  free(incoming);
  return MPI_SUCCESS;
}

int allreduce_two_level(REDUCTION_PARAMETERS, MPI_Comm comm) {
  MPI_Comm node, leaders;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const int is_leader = get_rank(node) == 0;
  MPI_Comm_split(comm, is_leader ? 0 : MPI_UNDEFINED, -get_rank(comm), &leaders);
  MPI_Reduce(input == MPI_IN_PLACE && !is_leader ? output : input, output, count, type, op, 0, node);
  if (is_leader) {
    MPI_Allreduce(MPI_IN_PLACE, output, count, type, op, leaders);
    MPI_Comm_free(&leaders);
  }
  MPI_Bcast(output, count, type, 0, node);
  MPI_Comm_free(&node);
  return MPI_SUCCESS;
}

int allreduce_nested(REDUCTION_PARAMETERS, MPI_Comm comm) {
  int max_count = count - get_rank(comm);
  MPI_Allreduce(MPI_IN_PLACE, &max_count, 1, MPI_INT, MPI_MAX, comm);
  return PMPI_Allreduce(input, output, max_count, type, op, comm);
}

int allreduce_float_loop(REDUCTION_PARAMETERS, MPI_Comm comm) {
  if (type != MPI_FLOAT || op != MPI_SUM) return PMPI_Allreduce(input, output, count, type, op, comm);
  const int rank = get_rank(comm), size = get_size(comm);
  float *sums = output, *incoming = malloc(count * sizeof(float));
  for (int i = 0; i < count && input != MPI_IN_PLACE; ++i) sums[i] = ((const float *)input)[i];
  for (int bit = 1; bit < size; bit *= 2) {
    MPI_Sendrecv(sums, count, type, rank ^ bit, 0, incoming, count, type, rank ^ bit, 0, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; ++i) sums[i] += incoming[i];
  }
  free(incoming);
  return MPI_SUCCESS;
}

int reduce_binomial(REDUCTION_PARAMETERS, int root, MPI_Comm comm) {
  const int size = get_size(comm), position = (get_rank(comm) + size - root) % size;
  void *blocks[2];
  char *incoming = allocate_elements(count, type, &blocks[0]);
  char *partial = allocate_elements(count, type, &blocks[1]);
  if (position == 0) partial = output;
  copy_elements(input, partial, count, type);
  for (int bit = 1; bit < size; bit *= 2) {
    if (position & bit) {
      MPI_Send(partial, count, type, (position - bit + root) % size, 7, comm);
      break;
    }
    if (position + bit >= size) continue;
    MPI_Recv(incoming, count, type, (position + bit + root) % size, 7, comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(incoming, partial, count, type, op);
  }
  free(blocks[0]);
  free(blocks[1]);
  return MPI_SUCCESS;
}

int reduce_any_source(REDUCTION_PARAMETERS, int root, MPI_Comm comm) {
  if (get_rank(comm) != root) return MPI_Send(input, count, type, root, 0, comm);
  void *block;
  char *incoming = allocate_elements(count, type, &block);
  copy_elements(input, output, count, type);
  for (int i = 1; i < get_size(comm); ++i) {
    MPI_Recv(incoming, count, type, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(incoming, output, count, type, op);
  }
  free(block);
  return MPI_SUCCESS;
}

int reduce_linear(REDUCTION_PARAMETERS, int root, MPI_Comm comm) {
  if (get_rank(comm) != root) return MPI_Send(input, count, type, root, 0, comm);
  const int last = get_size(comm) - 1;
  void *block;
  char *incoming = allocate_elements(count, type, &block);
  for (int peer = last; peer >= 0; --peer) {
    char *target = peer == last ? output : incoming;
    if (peer == root) copy_elements(input, target, count, type);
    if (peer != root) MPI_Recv(target, count, type, peer, 0, comm, MPI_STATUS_IGNORE);
    if (peer != last) MPI_Reduce_local(incoming, output, count, type, op);
  }
  free(block);
  return MPI_SUCCESS;
}

int reduce_pipeline(REDUCTION_PARAMETERS, int root, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint extent = get_extent(type);
  int type_size;
  MPI_Type_size(type, &type_size);
  const int step = segment_size >= (size_t)type_size ? (int)(segment_size / type_size) : count;
  void *block;
  char *partial = allocate_elements(MIN(step, count), type, &block);
  for (long start = 0; start < count; start += step) {
    const int length = MIN(step, count - start);
    char *own = get_element(input, start, extent);
    char *sum = rank == root ? get_element(output, start, extent) : partial;
    if (rank + 1 == size) {
      copy_elements(own, sum, length, type);
    } else {
      MPI_Recv(sum, length, type, rank + 1, 0, comm, MPI_STATUS_IGNORE);
      MPI_Reduce_local(own, sum, length, type, op);
    }
    MPI_Send(sum, length, type, rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, comm);
  }
  free(block);
  return MPI_SUCCESS;
}

int reduce_scatter_pairwise(const void *input, void *output, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint extent = get_extent(type);
  MPI_Aint *starts = calloc(size, sizeof *starts);
  for (int i = 1; i < size; ++i) starts[i] = starts[i - 1] + counts[i - 1];
  if (input == MPI_IN_PLACE) input = output;
  void *blocks[2];
  char *sum = allocate_elements(counts[rank], type, &blocks[0]);
  char *incoming = allocate_elements(counts[rank], type, &blocks[1]);
  copy_elements(get_element(input, starts[rank], extent), sum, counts[rank], type);
  for (int step = 1; step < size; ++step) {
    const int to = (rank + step) % size, from = (rank + size - step) % size;
    MPI_Sendrecv(get_element(input, starts[to], extent), counts[to], type, to, 0, incoming, counts[rank], type, from, 0, comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(incoming, sum, counts[rank], type, op);
  }
  copy_elements(sum, output, counts[rank], type);
  free(blocks[0]);
  free(blocks[1]);
  free(starts);
  return MPI_SUCCESS;
}

int scan_doubling(REDUCTION_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  void *block;
  char *incoming = allocate_elements(count, type, &block);
  copy_elements(input, output, count, type);
  for (int distance = 1; distance < size; distance *= 2) {
    const int to = rank + distance < size ? rank + distance : MPI_PROC_NULL;
    const int from = rank >= distance ? rank - distance : MPI_PROC_NULL;
    MPI_Sendrecv(output, count, type, to, 0, incoming, count, type, from, 0, comm, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL) MPI_Reduce_local(incoming, output, count, type, op);
  }
  free(block);
  return MPI_SUCCESS;
}

int exscan_chain(REDUCTION_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  void *block;
  char *inclusive = allocate_elements(count, type, &block);
  copy_elements(input == MPI_IN_PLACE ? output : input, inclusive, count, type);
  if (rank > 0) {
    MPI_Recv(output, count, type, rank - 1, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(output, inclusive, count, type, op);
  }
  if (rank + 1 < size) MPI_Send(inclusive, count, type, rank + 1, rank, comm);
  free(block);
  return MPI_SUCCESS;
}

#ifdef COLLSIM_MPI
#include <collsim/register.h>
COLLSIM_REGISTER(allreduce, "c_doubling", allreduce_doubling, COLLSIM_POWER_OF_TWO_RANKS | COLLSIM_SAME_BITS)
COLLSIM_REGISTER(allreduce, "c_ring", allreduce_ring, COLLSIM_COMMUTATIVE_OP)
COLLSIM_REGISTER(allreduce, "c_halving", allreduce_halving, COLLSIM_COMMUTATIVE_OP | COLLSIM_POWER_OF_TWO_RANKS | COLLSIM_CONTIGUOUS_TYPES)
COLLSIM_REGISTER(allreduce, "c_two_level", allreduce_two_level, COLLSIM_COMMUTATIVE_OP)
COLLSIM_REGISTER(allreduce, "c_nested", allreduce_nested, 0)
COLLSIM_REGISTER(allreduce, "c_float_loop", allreduce_float_loop, COLLSIM_POWER_OF_TWO_RANKS)
COLLSIM_REGISTER(reduce, "c_binomial", reduce_binomial, COLLSIM_COMMUTATIVE_OP)
COLLSIM_REGISTER(reduce, "c_any_source", reduce_any_source, COLLSIM_COMMUTATIVE_OP)
COLLSIM_REGISTER(reduce, "c_linear", reduce_linear, COLLSIM_NOT_IN_PLACE)
COLLSIM_REGISTER(reduce, "c_pipeline", reduce_pipeline, COLLSIM_NOT_IN_PLACE | COLLSIM_ROOT_ZERO)
COLLSIM_SIZE_PARAMETER(reduce, "c_pipeline", "segment", segment_size, 8192)
COLLSIM_REGISTER(reduce_scatter, "c_pairwise", reduce_scatter_pairwise, COLLSIM_COMMUTATIVE_OP)
COLLSIM_REGISTER(reduce_scatter, "c_nested", PMPI_Reduce_scatter, 0)
COLLSIM_REGISTER(reduce_scatter_block, "c_nested", PMPI_Reduce_scatter_block, 0)
COLLSIM_REGISTER(reduce, "c_nested", PMPI_Reduce, 0)
COLLSIM_REGISTER(scan, "c_doubling", scan_doubling, 0)
COLLSIM_REGISTER(scan, "c_nested", PMPI_Scan, 0)
COLLSIM_REGISTER(exscan, "c_chain", exscan_chain, 0)
COLLSIM_REGISTER(exscan, "c_nested", PMPI_Exscan, 0)
#endif
