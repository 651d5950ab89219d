/* The five neighbourhood collectives, with a message for each edge. */
#include <collsim/register.h>

#include "support.h"

enum { MAX_DEGREE = 64 };

/* Where the blocks of one buffer are. */
struct blocks {
  const void *buffer;
  int count, stride; /* In elements, where `counts` is null. */
  MPI_Datatype type;
  const int *counts, *displacements;
  const MPI_Aint *offsets;
  const MPI_Datatype *types;
};

struct neighbors {
  int count, ranks[MAX_DEGREE];
};

/* Returns whether the topology is Cartesian. */
static int list_neighbors(MPI_Comm comm, struct neighbors *sources, struct neighbors *destinations) {
  int kind, is_weighted, dimension_count;
  MPI_Topo_test(comm, &kind);
  if (kind == MPI_DIST_GRAPH) {
    MPI_Dist_graph_neighbors_count(comm, &sources->count, &destinations->count, &is_weighted);
    MPI_Dist_graph_neighbors(comm, MAX_DEGREE, sources->ranks, MPI_UNWEIGHTED, MAX_DEGREE,
                             destinations->ranks, MPI_UNWEIGHTED);
    return 0;
  }
  if (kind == MPI_GRAPH) {
    MPI_Graph_neighbors_count(comm, get_rank(comm), &sources->count);
    MPI_Graph_neighbors(comm, get_rank(comm), MAX_DEGREE, sources->ranks);
  } else {
    MPI_Cartdim_get(comm, &dimension_count);
    sources->count = 2 * dimension_count;
    for (int i = 0; i < dimension_count; ++i)
      MPI_Cart_shift(comm, i, 1, &sources->ranks[2 * i], &sources->ranks[2 * i + 1]);
  }
  *destinations = *sources;
  return kind == MPI_CART;
}

static char *get_block(const struct blocks *blocks, int index, int *count, MPI_Datatype *type) {
  *count = blocks->counts ? blocks->counts[index] : blocks->count;
  *type = blocks->types ? blocks->types[index] : blocks->type;
  if (blocks->offsets) return get_element(blocks->buffer, blocks->offsets[index], 1);
  const MPI_Aint start = blocks->counts ? blocks->displacements[index] : (MPI_Aint)index * blocks->stride;
  return get_element(blocks->buffer, start, get_extent(*type));
}

static int exchange(struct blocks input, struct blocks output, MPI_Comm comm) {
  struct neighbors sources, destinations;
  const int is_cartesian = list_neighbors(comm, &sources, &destinations);
  MPI_Request requests[2 * MAX_DEGREE];
  MPI_Datatype type;
  int count;
  for (int i = 0; i < sources.count; ++i) {
    /* In a periodic dimension of size 1 or 2, the first message is from the positive direction. */
    const int index = i ^ is_cartesian;
    char *block = get_block(&output, index, &count, &type);
    MPI_Irecv(block, count, type, sources.ranks[index], 0, comm, &requests[i]);
  }
  for (int i = 0; i < destinations.count; ++i) {
    char *block = get_block(&input, i, &count, &type);
    MPI_Isend(block, count, type, destinations.ranks[i], 0, comm, &requests[sources.count + i]);
  }
  return MPI_Waitall(sources.count + destinations.count, requests, MPI_STATUSES_IGNORE);
}

int MPI_Neighbor_allgather(BLOCK_PARAMETERS, MPI_Comm comm) {
  return exchange((struct blocks){input, input_count, 0, input_type},
                  (struct blocks){output, count, count, type}, comm);
}

int MPI_Neighbor_allgatherv(const void *input, int input_count, MPI_Datatype input_type, void *output,
                            const int *counts, const int *displacements, MPI_Datatype type, MPI_Comm comm) {
  return exchange((struct blocks){input, input_count, 0, input_type},
                  (struct blocks){output, 0, 0, type, counts, displacements}, comm);
}

int MPI_Neighbor_alltoall(BLOCK_PARAMETERS, MPI_Comm comm) {
  return exchange((struct blocks){input, input_count, input_count, input_type},
                  (struct blocks){output, count, count, type}, comm);
}

int MPI_Neighbor_alltoallv(const void *input, const int *input_counts, const int *input_displacements,
                           MPI_Datatype input_type, void *output, const int *counts,
                           const int *displacements, MPI_Datatype type, MPI_Comm comm) {
  return exchange((struct blocks){input, 0, 0, input_type, input_counts, input_displacements},
                  (struct blocks){output, 0, 0, type, counts, displacements}, comm);
}

int exchange_typed(const void *input, const int *input_counts, const MPI_Aint *input_offsets,
                   const MPI_Datatype *input_types, void *output, const int *counts,
                   const MPI_Aint *offsets, const MPI_Datatype *types, MPI_Comm comm) {
  return exchange(
      (struct blocks){.buffer = input, .counts = input_counts, .offsets = input_offsets, .types = input_types},
      (struct blocks){.buffer = output, .counts = counts, .offsets = offsets, .types = types}, comm);
}
COLLSIM_REGISTER(neighbor_alltoallw, "typed", exchange_typed, 0)
