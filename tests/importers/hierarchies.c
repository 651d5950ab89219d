/* Collectives that use groups, grids, cached communicators and persistent requests. */
#include <assert.h>

#include "support.h"

/* Reduces along each dimension of a grid. */
int allreduce_grid(REDUCTION_PARAMETERS, MPI_Comm comm) {
  int sizes[3] = {0, 0, 0}, periods[3] = {1, 0, 1}, coordinates[3], rank, source, destination;
  MPI_Comm grid, line;
  MPI_Dims_create(get_size(comm), 3, sizes);
  assert(sizes[0] >= sizes[1] && sizes[1] >= sizes[2] && (get_size(comm) != 4 || sizes[0] == 2));
  MPI_Cart_create(comm, 3, sizes, periods, 0, &grid);
  MPI_Cart_coords(grid, get_rank(grid), 3, coordinates);
  MPI_Cart_shift(grid, 1, 1, &source, &destination);
  assert(source == (coordinates[1] > 0 ? get_rank(grid) - sizes[2] : MPI_PROC_NULL));
  coordinates[0] += sizes[0];
  MPI_Cart_rank(grid, coordinates, &rank);
  copy_elements(input, output, count, type);
  for (int dimension = 2; dimension >= 0; --dimension) {
    const int remains[3] = {dimension == 0, dimension == 1, dimension == 2};
    MPI_Cart_sub(grid, remains, &line);
    MPI_Allreduce(MPI_IN_PLACE, output, count, type, op, line);
    MPI_Comm_free(&line);
  }
  assert(rank == get_rank(grid));
  return MPI_Comm_free(&grid);
}

static int free_cached_comm(MPI_Comm comm, int key, void *cached, void *extra_state) {
  MPI_Comm_free(cached);
  free(cached);
  return MPI_SUCCESS;
}

/* The ranks with this rank's processor name. It is cached as an attribute of `comm`. */
static MPI_Comm get_node_comm(MPI_Comm comm) {
  static int key = MPI_KEYVAL_INVALID;
  MPI_Comm *cached;
  int is_cached, length, color = 0;
  if (key == MPI_KEYVAL_INVALID) MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_cached_comm, &key, NULL);
  MPI_Comm_get_attr(comm, key, &cached, &is_cached);
  if (is_cached) return *cached;
  char name[MPI_MAX_PROCESSOR_NAME] = "", (*names)[MPI_MAX_PROCESSOR_NAME] = malloc(get_size(comm) * sizeof name);
  MPI_Get_processor_name(name, &length);
  MPI_Allgather(name, sizeof name, MPI_CHAR, names, sizeof name, MPI_CHAR, comm);
  while (strcmp(names[color], name) != 0) ++color;
  free(names);
  cached = malloc(sizeof *cached);
  MPI_Comm_split(comm, color, 0, cached);
  MPI_Comm_set_attr(comm, key, cached);
  return *cached;
}

int barrier_cached(MPI_Comm comm) {
  MPI_Comm leaders;
  MPI_Barrier(get_node_comm(comm));
  MPI_Comm_split(comm, get_rank(get_node_comm(comm)) == 0 ? 0 : MPI_UNDEFINED, 0, &leaders);
  if (leaders != MPI_COMM_NULL) {
    MPI_Barrier(leaders);
    MPI_Comm_free(&leaders);
  }
  return MPI_Barrier(get_node_comm(comm));
}

/* Among the ranks of the root's parity, and then within pairs. */
void bcast_groups(char *buffer, size_t count, MPI_Datatype type, int root, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm), pair_ranks[2] = {rank & ~1, rank | 1};
  int range[1][3] = {{root % 2, size - 1, 2}}, half_root;
  MPI_Group all, half, pair;
  MPI_Comm part;
  MPI_Comm_group(comm, &all);
  MPI_Group_range_incl(all, 1, range, &half);
  MPI_Group_translate_ranks(all, 1, &root, half, &half_root);
  MPI_Comm_create(comm, half, &part);
  if (part != MPI_COMM_NULL) {
    MPI_Bcast(buffer, count, type, half_root, part);
    MPI_Comm_free(&part);
  }
  MPI_Group_incl(all, 2, pair_ranks, &pair);
  MPI_Comm_create_group(comm, pair, 0, &part);
  MPI_Bcast(buffer, count, type, root % 2, part);
  MPI_Comm_free(&part);
  MPI_Group_free(&pair);
  MPI_Group_free(&half);
  MPI_Group_free(&all);
}

/* A ring whose two requests are restarted in each step. A subarray selects the block to fill. */
int allgather_persistent(BLOCK_PARAMETERS, MPI_Comm comm) {
  const int rank = get_rank(comm), size = get_size(comm);
  void *blocks[2];
  char *outgoing = allocate_elements(count, type, &blocks[0]), *incoming = allocate_elements(count, type, &blocks[1]);
  MPI_Request requests[2];
  MPI_Recv_init(incoming, count, type, (rank + size - 1) % size, 0, comm, &requests[0]);
  MPI_Send_init(outgoing, count, type, (rank + 1) % size, 0, comm, &requests[1]);
  copy_typed(input, input_count, input_type, outgoing, count, type);
  for (int step = 0; step < size; ++step) {
    const int sizes[2] = {size, count}, subsizes[2] = {1, count}, starts[2] = {(rank + size - step) % size, 0};
    MPI_Datatype block;
    MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, type, &block);
    MPI_Type_commit(&block);
    copy_typed(outgoing, count, type, output, 1, block);
    MPI_Type_free(&block);
    if (step + 1 < size) MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (step + 1 < size) copy_elements(incoming, outgoing, count, type);
  }
  for (int i = 0; i < 2; ++i) {
    MPI_Request_free(&requests[i]);
    free(blocks[i]);
  }
  return MPI_SUCCESS;
}

#ifdef COLLSIM_MPI
#include <collsim/register.h>
COLLSIM_REGISTER(allreduce, "c_grid", allreduce_grid, 0)
COLLSIM_REGISTER(barrier, "c_cached", barrier_cached, 0)
COLLSIM_REGISTER(bcast, "c_groups", bcast_groups, COLLSIM_EVEN_RANKS)
COLLSIM_REGISTER(allgather, "c_persistent", allgather_persistent, COLLSIM_NOT_IN_PLACE | COLLSIM_MIN_COUNT(1))
#endif
