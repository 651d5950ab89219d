/* Collectives that only move data, in the style of an MPI library. The tests also derive faulty
 * variants from them. */
#include <assert.h>

#include "support.h"

int tree_radix = 4;

int barrier_dissemination(MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  for (int distance = 1; distance < size; distance *= 2) {
    MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + distance) % size, 0, NULL, 0, MPI_BYTE, (rank + size - distance) % size, 0, comm, MPI_STATUS_IGNORE);
  }
  return MPI_SUCCESS;
}

int barrier_token(MPI_Comm comm) {
  static int call_count;
  const int rank = get_rank(comm), size = get_size(comm), tag = ++call_count % 100;
  int arrivals = 0;
  if (rank > 0) MPI_Recv(&arrivals, 1, MPI_INT, rank - 1, tag, comm, MPI_STATUS_IGNORE);
  assert(arrivals == rank);
  ++arrivals;
  if (rank + 1 < size) MPI_Send(&arrivals, 1, MPI_INT, rank + 1, tag, comm);
  MPI_Bcast(&arrivals, 1, MPI_INT, size - 1, comm);
  return arrivals == size ? MPI_SUCCESS : MPI_ERR_INTERN;
}

int bcast_binomial(BCAST_PARAMETERS) {
  const int size = get_size(comm), position = (get_rank(comm) + size - root) % size;
  int bit = 1;
  while (bit < size && !(position & bit)) bit *= 2;
  if (position > 0) MPI_Recv(buffer, count, type, (position - bit + root) % size, 0, comm, MPI_STATUS_IGNORE);
  while ((bit /= 2) > 0) {
    if (position + bit < size) MPI_Send(buffer, count, type, (position + bit + root) % size, 0, comm);
  }
  return MPI_SUCCESS;
}

int bcast_kary(BCAST_PARAMETERS) {
  const int size = get_size(comm), position = (get_rank(comm) + size - root) % size;
  MPI_Request *requests = malloc(tree_radix * sizeof *requests);
  int request_count = 0;
  if (position > 0) MPI_Recv(buffer, count, type, ((position - 1) / tree_radix + root) % size, 0, comm, MPI_STATUS_IGNORE);
  for (int child = position * tree_radix + 1; child < size && request_count < tree_radix; ++child) {
    MPI_Isend(buffer, count, type, (child + root) % size, 0, comm, &requests[request_count++]);
  }
  MPI_Waitall(request_count, requests, MPI_STATUSES_IGNORE);
  free(requests);
  return MPI_SUCCESS;
}

/* Each receive is for all the rest of the buffer, and the status says how much came. */
int bcast_scatter_ring(BCAST_PARAMETERS) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint extent = get_extent(type);
  int start = get_block_start(rank, count, size), length = get_block_start(rank + 1, count, size) - start;
  MPI_Status status;
  for (int peer = 0; peer < size && rank == root; ++peer) {
    const int first = get_block_start(peer, count, size);
    if (peer != root) MPI_Send(get_element(buffer, first, extent), get_block_start(peer + 1, count, size) - first, type, peer, 1, comm);
  }
  if (rank != root) MPI_Recv(get_element(buffer, start, extent), count - start, type, root, 1, comm, &status);
  for (int step = 1; step < size; ++step) {
    const int next_start = get_block_start((rank + size - step) % size, count, size);
    MPI_Sendrecv(get_element(buffer, start, extent), length, type, (rank + 1) % size, 2, get_element(buffer, next_start, extent), count - next_start, type, (rank + size - 1) % size, 2, comm, &status);
    MPI_Get_count(&status, type, &length);
    start = next_start;
  }
  return MPI_SUCCESS;
}

/* The payload passes through a stack buffer, behind a header that gives its length. */
int bcast_framed(BCAST_PARAMETERS) {
  const int size = get_size(comm), position = (get_rank(comm) + size - root) % size;
  struct { long length; char bytes[256]; } frame;
  const long length = count * get_extent(type);
  if (length > (long)sizeof frame.bytes) return MPI_Bcast(buffer, count, type, root, comm);
  if (position == 0) {
    frame.length = length;
    memcpy(frame.bytes, buffer, length);
  } else {
    MPI_Recv(&frame, sizeof frame, MPI_BYTE, (position - 1 + root) % size, 0, comm, MPI_STATUS_IGNORE);
    for (long i = 0; i < frame.length; ++i) ((char *)buffer)[i] = frame.bytes[i];
  }
  if (position + 1 < size) MPI_Send(&frame, sizeof frame.length + length, MPI_BYTE, (position + 1 + root) % size, 0, comm);
  return MPI_SUCCESS;
}

int gather_wait_any(BLOCK_PARAMETERS, int root, MPI_Comm comm) {
  if (get_rank(comm) != root) return MPI_Send(input, input_count, input_type, root, 0, comm);
  const int size = get_size(comm);
  const MPI_Aint block_extent = count * get_extent(type);
  MPI_Request requests[size];
  for (int peer = 0; peer < size; ++peer) {
    requests[peer] = MPI_REQUEST_NULL;
    if (peer != root) MPI_Irecv(get_element(output, peer, block_extent), count, type, peer, 0, comm, &requests[peer]);
  }
  copy_typed(input, input_count, input_type, get_element(output, root, block_extent), count, type);
  for (int index = 0; index != MPI_UNDEFINED;) MPI_Waitany(size, requests, &index, MPI_STATUS_IGNORE);
  return MPI_SUCCESS;
}

int gather_binomial(BLOCK_PARAMETERS, int root, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const size_t block_size = count * get_extent(type);
  char *blocks = rank == root ? output : malloc(block_size);
  int block_count = 1;
  if (input != MPI_IN_PLACE) memcpy(blocks, input, input_count * get_extent(input_type));
  for (int bit = 1; !(rank & bit) && rank + bit < size; bit *= 2) {
    const int added_count = MIN(bit, size - rank - bit);
    if (rank != root) blocks = realloc(blocks, (block_count + added_count) * block_size);
    MPI_Recv(blocks + block_count * block_size, added_count * count, type, rank + bit, 0, comm, MPI_STATUS_IGNORE);
    block_count += added_count;
  }
  if (rank == root) return MPI_SUCCESS;
  MPI_Send(blocks, block_count * count, type, rank & (rank - 1), 0, comm);
  free(blocks);
  return MPI_SUCCESS;
}

int scatter_polling(BLOCK_PARAMETERS, int root, MPI_Comm comm) {
  MPI_Request request;
  if (get_rank(comm) != root) {
    MPI_Irecv(output, count, type, root, 0, comm, &request);
    for (int is_done = 0; !is_done;) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    return MPI_SUCCESS;
  }
  const MPI_Aint block_extent = input_count * get_extent(input_type);
  for (int peer = 0; peer < get_size(comm); ++peer) {
    if (peer != root) MPI_Send(get_element(input, peer, block_extent), input_count, input_type, peer, 0, comm);
  }
  copy_typed(get_element(input, root, block_extent), input_count, input_type, output, count, type);
  return MPI_SUCCESS;
}

int allgather_ring(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  const MPI_Aint block_extent = count * get_extent(type);
  copy_typed(input, input_count, input_type, get_element(output, rank, block_extent), count, type);
  for (int step = 0; step < size - 1; ++step) {
    char *sent = (char *)output + (rank + size - step) % size * block_extent;
    char *received = (char *)output + (rank + size - step - 1) % size * block_extent;
    MPI_Request requests[2];
    MPI_Irecv(received, count, type, previous, 0, comm, &requests[0]);
    MPI_Isend(sent, count, type, next, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return MPI_SUCCESS;
}

int allgather_bruck(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const size_t block_size = count * get_extent(type);
  char *blocks = output;
  const char *own = input == MPI_IN_PLACE ? blocks + rank * block_size : input;
  memmove(blocks, own, input_count * get_extent(input_type));
  for (int distance = 1; distance < size; distance *= 2) {
    const int length = MIN(distance, size - distance) * count;
    MPI_Sendrecv(blocks, length, type, (rank + size - distance) % size, 0, blocks + distance * block_size, length, type, (rank + distance) % size, 0, comm, MPI_STATUS_IGNORE);
  }
  char *tail = malloc(rank * block_size);
  memcpy(tail, blocks + (size - rank) * block_size, rank * block_size);
  memmove(blocks + rank * block_size, blocks, (size - rank) * block_size);
  memcpy(blocks, tail, rank * block_size);
  free(tail);
  return MPI_SUCCESS;
}

/* The blocks of each step are scattered, and an indexed type sends them as one message. */
int allgather_indexed(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  int *lengths = malloc(2 * size * sizeof(int)), *displacements = lengths + size;
  MPI_Datatype block, stripes;
  MPI_Type_contiguous(count, type, &block);
  const MPI_Aint block_extent = get_extent(block);
  copy_typed(input, input_count, input_type, get_element(output, rank, block_extent), count, type);
  for (int bit = size / 2; bit > 0; bit /= 2) {
    const int peer = rank ^ bit, stripe_count = size / (2 * bit);
    for (int i = 0; i < stripe_count; ++i) lengths[i] = 1, displacements[i] = 2 * bit * i;
    MPI_Type_indexed(stripe_count, lengths, displacements, block, &stripes);
    MPI_Type_commit(&stripes);
    MPI_Sendrecv(get_element(output, rank % (2 * bit), block_extent), 1, stripes, peer, 0, get_element(output, peer % (2 * bit), block_extent), 1, stripes, peer, 0, comm, MPI_STATUS_IGNORE);
    MPI_Type_free(&stripes);
  }
  MPI_Type_free(&block);
  free(lengths);
  return MPI_SUCCESS;
}

/* Each block has its own tag, and is sent and received in opposite orders. */
int allgather_tagged(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint block_extent = count * get_extent(type);
  MPI_Request *requests = malloc(size * sizeof *requests);
  copy_typed(input, input_count, input_type, get_element(output, rank, block_extent), count, type);
  for (int bit = 1; bit < size; bit *= 2) {
    for (int i = 0; i < bit; ++i) {
      const int sent = (rank & -bit) + i, received = ((rank ^ bit) & -bit) + bit - 1 - i;
      MPI_Isend(get_element(output, sent, block_extent), count, type, rank ^ bit, sent, comm, &requests[2 * i]);
      MPI_Irecv(get_element(output, received, block_extent), count, type, rank ^ bit, received, comm, &requests[2 * i + 1]);
    }
    MPI_Waitall(2 * bit, requests, MPI_STATUSES_IGNORE);
  }
  free(requests);
  return MPI_SUCCESS;
}

int allgatherv_ring(const void *input, int input_count, MPI_Datatype input_type, void *output, const int counts[], const int displacements[], MPI_Datatype type, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint extent = get_extent(type);
  copy_typed(input, input_count, input_type, get_element(output, displacements[rank], extent), counts[rank], type);
  for (int step = 0; step < size - 1; ++step) {
    const int sent = (rank + size - step) % size, received = (sent + size - 1) % size;
    MPI_Sendrecv(get_element(output, displacements[sent], extent), counts[sent], type, (rank + 1) % size, 0, get_element(output, displacements[received], extent), counts[received], type, (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE);
  }
  return MPI_SUCCESS;
}

int alltoall_pairwise(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const MPI_Aint block_extent = count * get_extent(type);
  for (int step = 0; step < size; ++step) {
    if (input == MPI_IN_PLACE) {
      const int peer = (step + size - rank) % size;
      MPI_Sendrecv_replace(get_element(output, peer, block_extent), count, type, peer, 0, peer, 0, comm, MPI_STATUS_IGNORE);
      continue;
    }
    const int to = (rank + step) % size, from = (rank + size - step) % size;
    MPI_Sendrecv(get_element(input, to, input_count * get_extent(input_type)), input_count, input_type, to, 0, get_element(output, from, block_extent), count, type, from, 0, comm, MPI_STATUS_IGNORE);
  }
  return MPI_SUCCESS;
}

/* One allocation holds both payload and a table of block numbers. */
int alltoall_bruck(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  const size_t block_size = count * get_extent(type);
  assert(input_count == count && input_type == type);
  int *moved = malloc(size * (sizeof(int) + 2 * block_size));
  char *blocks = (char *)(moved + size), *packed = blocks + size * block_size;
  for (int i = 0; i < size; ++i) memcpy(blocks + i * block_size, (const char *)input + (rank + i) % size * block_size, block_size);
  for (int bit = 1; bit < size; bit *= 2) {
    int moved_count = 0;
    for (int i = 0; i < size; ++i) {
      if (i & bit) moved[moved_count++] = i;
    }
    for (int i = 0; i < moved_count; ++i) memcpy(packed + i * block_size, blocks + moved[i] * block_size, block_size);
    MPI_Sendrecv_replace(packed, moved_count * count, type, (rank + bit) % size, 0, (rank + size - bit) % size, 0, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < moved_count; ++i) memcpy(blocks + moved[i] * block_size, packed + i * block_size, block_size);
  }
  for (int i = 0; i < size; ++i) memcpy((char *)output + (rank + size - i) % size * block_size, blocks + i * block_size, block_size);
  free(moved);
  return MPI_SUCCESS;
}

int alltoallv_linear(const void *input, const int input_counts[], const int input_displacements[], MPI_Datatype input_type, void *output, const int counts[], const int displacements[], MPI_Datatype type, MPI_Comm comm) {
  const int size = get_size(comm);
  MPI_Request *requests = malloc(2 * size * sizeof *requests);
  for (int peer = 0; peer < size; ++peer) {
    MPI_Irecv(get_element(output, displacements[peer], get_extent(type)), counts[peer], type, peer, 0, comm, &requests[peer]);
    MPI_Isend(get_element(input, input_displacements[peer], get_extent(input_type)), input_counts[peer], input_type, peer, 0, comm, &requests[size + peer]);
  }
  MPI_Waitall(2 * size, requests, MPI_STATUSES_IGNORE);
  free(requests);
  return MPI_SUCCESS;
}

#ifdef COLLSIM_MPI
#include <collsim/register.h>
#define PLAIN_BLOCKS (COLLSIM_CONTIGUOUS_TYPES | COLLSIM_EQUAL_TYPES)
COLLSIM_REGISTER(barrier, "c_dissemination", barrier_dissemination, 0)
COLLSIM_REGISTER(barrier, "c_token", barrier_token, 0)
COLLSIM_REGISTER(barrier, "c_nested", PMPI_Barrier, 0)
COLLSIM_REGISTER(bcast, "c_binomial", bcast_binomial, 0)
COLLSIM_REGISTER(bcast, "c_kary", bcast_kary, 0)
COLLSIM_PARAMETER(bcast, "c_kary", "radix", tree_radix, 4, 2, 64)
COLLSIM_REGISTER(bcast, "c_scatter_ring", bcast_scatter_ring, COLLSIM_EQUAL_TYPES | COLLSIM_COUNT_AT_LEAST_RANKS)
COLLSIM_REGISTER(bcast, "c_framed", bcast_framed, PLAIN_BLOCKS)
COLLSIM_REGISTER(gather, "c_wait_any", gather_wait_any, 0)
COLLSIM_REGISTER(gather, "c_binomial", gather_binomial, PLAIN_BLOCKS | COLLSIM_ROOT_ZERO)
COLLSIM_REGISTER(gatherv, "c_nested", PMPI_Gatherv, 0)
COLLSIM_REGISTER(scatter, "c_polling", scatter_polling, 0)
COLLSIM_REGISTER(scatterv, "c_nested", PMPI_Scatterv, 0)
COLLSIM_REGISTER(allgather, "c_ring", allgather_ring, 0)
COLLSIM_REGISTER(allgather, "c_bruck", allgather_bruck, PLAIN_BLOCKS | COLLSIM_BUFFERS_BELOW_2_GIB)
COLLSIM_REGISTER(allgather, "c_indexed", allgather_indexed, COLLSIM_POWER_OF_TWO_RANKS | COLLSIM_CONTIGUOUS_TYPES)
COLLSIM_REGISTER(allgather, "c_tagged", allgather_tagged, COLLSIM_POWER_OF_TWO_RANKS)
COLLSIM_REGISTER(allgather, "c_nested", PMPI_Allgather, 0)
COLLSIM_REGISTER(allgatherv, "c_ring", allgatherv_ring, 0)
COLLSIM_REGISTER(allgatherv, "c_nested", PMPI_Allgatherv, 0)
COLLSIM_REGISTER(alltoall, "c_pairwise", alltoall_pairwise, 0)
COLLSIM_REGISTER(alltoall, "c_bruck", alltoall_bruck, PLAIN_BLOCKS | COLLSIM_NOT_IN_PLACE | COLLSIM_BUFFERS_BELOW_2_GIB)
COLLSIM_REGISTER(alltoallv, "c_linear", alltoallv_linear, COLLSIM_NOT_IN_PLACE)
COLLSIM_REGISTER(alltoallw, "c_nested", PMPI_Alltoallw, 0)
#endif
