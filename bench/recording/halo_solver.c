/* Conjugate gradients for the 2D Poisson equation, on strips of rows. Each iteration has one halo
   exchange and two dot products. Usage: halo_solver COLUMNS ROWS_PER_RANK ITERATIONS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int columns, rows, rank, rank_count;

static void exchange_halos(double* grid) {
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank + 1 < rank_count ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Irecv(grid, columns, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, requests);
  MPI_Irecv(grid + (rows + 1) * columns, columns, MPI_DOUBLE, below, 1, MPI_COMM_WORLD,
            requests + 1);
  MPI_Isend(grid + columns, columns, MPI_DOUBLE, above, 1, MPI_COMM_WORLD, requests + 2);
  MPI_Isend(grid + rows * columns, columns, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, requests + 3);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static double compute_dot_product(const double* left, const double* right) {
  double sum = 0;
  for (int i = columns; i < (rows + 1) * columns; ++i) sum += left[i] * right[i];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

static void apply_laplacian(const double* input, double* output) {
  for (int row = 1; row <= rows; ++row) {
    for (int i = row * columns + 1; i < (row + 1) * columns - 1; ++i)
      output[i] =
          4 * input[i] - input[i - 1] - input[i + 1] - input[i - columns] - input[i + columns];
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 4) {
    fputs("usage: halo_solver COLUMNS ROWS_PER_RANK ITERATIONS\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  const double start = MPI_Wtime();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  columns = atoi(argv[1]);
  rows = atoi(argv[2]);
  const int length = (rows + 2) * columns;
  double* solution = calloc(4 * (size_t)length, sizeof(double));
  double *residual = solution + length, *direction = residual + length, *image = direction + length;
  for (int i = columns; i < length - columns; ++i)
    residual[i] = direction[i] = i % columns == 0 || i % columns == columns - 1 ? 0 : 1 + i % 7;

  double norm = compute_dot_product(residual, residual);
  for (int iteration = atoi(argv[3]); iteration > 0; --iteration) {
    exchange_halos(direction);
    apply_laplacian(direction, image);
    const double step = norm / compute_dot_product(direction, image);
    for (int i = columns; i < length - columns; ++i) {
      solution[i] += step * direction[i];
      residual[i] -= step * image[i];
    }
    const double previous_norm = norm;
    norm = compute_dot_product(residual, residual);
    for (int i = columns; i < length - columns; ++i)
      direction[i] = residual[i] + norm / previous_norm * direction[i];
  }
  if (rank == 0) printf("squared residual %g after %.6f s\n", norm, MPI_Wtime() - start);
  free(solution);
  MPI_Finalize();
}
