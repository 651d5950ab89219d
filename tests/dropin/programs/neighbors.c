/* Neighbourhood collectives on degenerate topologies, with the block order of MPI 4.1. */
#include "expect.h"

enum { DEGREE = 6, UNTOUCHED = -1 };

static int encode_block(int sender, int index) { return 100 * sender + index; }

static void fill_blocks(int *sent, int *received) {
  for (int i = 0; i < DEGREE; ++i) sent[i] = encode_block(rank, i), received[i] = UNTOUCHED;
}

static void expect_opposite_blocks(MPI_Comm grid, const int *received) {
  for (int dimension = 0; dimension < DEGREE / 2; ++dimension) {
    int lower, upper;
    MPI_Cart_shift(grid, dimension, 1, &lower, &upper);
    EXPECT(received[2 * dimension] == (lower == MPI_PROC_NULL ? UNTOUCHED : encode_block(lower, 2 * dimension + 1)));
    EXPECT(received[2 * dimension + 1] == (upper == MPI_PROC_NULL ? UNTOUCHED : encode_block(upper, 2 * dimension)));
  }
}

static void exchange_on_grid(const int *periods) {
  const int extents[] = {1, size, 1};
  int sent[DEGREE], received[DEGREE];
  MPI_Comm original, grid;
  MPI_Request request;
  MPI_Cart_create(MPI_COMM_WORLD, 3, extents, periods, 1, &original);
  MPI_Comm_dup(original, &grid);
  MPI_Comm_free(&original);
  read_rank_and_size(grid);
  MPI_Neighbor_alltoall_init(sent, 1, MPI_INT, received, 1, MPI_INT, grid, MPI_INFO_NULL, &request);
  /* Without the check, later calls replay the first. */
  for (int round = 0; round < 3; ++round) {
    fill_blocks(sent, received);
    MPI_Neighbor_alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, grid);
    expect_opposite_blocks(grid, received);
    fill_blocks(sent, received);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_opposite_blocks(grid, received);
  }
  MPI_Request_free(&request);
  MPI_Comm_free(&grid);
  read_rank_and_size(MPI_COMM_WORLD);
}

static void test_periodic_grid(void) { exchange_on_grid((int[]){1, 1, 1}); }

static void test_null_neighbors(void) { exchange_on_grid((int[]){1, 0, 1}); }

static void test_graph_with_repeated_and_self_edges(void) {
  const int row_ends[] = {3, 5}, edges[] = {1, 0, 1, 0, 0};
  const int expected[2][3] = {{100, 1, 101}, {0, 2, UNTOUCHED}};
  const int counts[] = {1, 1, 1}, displacements[] = {0, 1, 2};
  int sent[DEGREE], received[DEGREE];
  MPI_Comm graph;
  MPI_Request request;
  MPI_Graph_create(MPI_COMM_WORLD, 2, row_ends, edges, 0, &graph);
  fill_blocks(sent, received);
  MPI_Ineighbor_alltoallv(sent, counts, displacements, MPI_INT, received, counts, displacements, MPI_INT, graph, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < 3; ++i) EXPECT(received[i] == expected[rank][i]);
  MPI_Comm_free(&graph);
}

/* Rank 0 has no source and rank 1 no destination, so they pass null arrays there. */
static void test_one_way_distributed_graph(void) {
  const int source = 0, degree = 2, destinations[] = {1, 1}, counts[] = {1, 1}, displacements[] = {1, 0};
  const MPI_Aint byte_displacements[] = {sizeof(int), 0};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  int sent[DEGREE], received[DEGREE];
  MPI_Comm graph;
  MPI_Dist_graph_create(MPI_COMM_WORLD, rank == 0, &source, &degree, destinations, counts, MPI_INFO_NULL, 0, &graph);
  fill_blocks(sent, received);
  if (rank == 0) {
    MPI_Neighbor_alltoallw(sent, counts, byte_displacements, types, NULL, NULL, NULL, NULL, graph);
  } else {
    MPI_Neighbor_alltoallw(NULL, NULL, NULL, NULL, received, counts, byte_displacements, types, graph);
    EXPECT(received[0] == 0 && received[1] == 1);
  }
  MPI_Neighbor_allgather(&sent[4], 1, MPI_INT, received, 1, MPI_INT, graph);
  MPI_Neighbor_allgatherv(&sent[5], 1, MPI_INT, &received[2], counts, displacements, MPI_INT, graph);
  for (int i = 0; i < 4; ++i) EXPECT(received[i] == (rank == 0 ? UNTOUCHED : 4 + i / 2));
  MPI_Comm_free(&graph);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  read_rank_and_size(MPI_COMM_WORLD);
  EXPECT(size == 2);
  RUN(test_periodic_grid);
  RUN(test_null_neighbors);
  RUN(test_graph_with_repeated_and_self_edges);
  RUN(test_one_way_distributed_graph);
  MPI_Finalize();
}
