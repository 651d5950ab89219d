/* Calls one allreduce of tests/importers/reductions.c under smpirun, as cheaply as SMPI can: the
 * arguments are shared memory and the op does nothing. Prints the time at which the last rank ends.
 *
 * smpi_main ring|doubling BYTES */
#include <simgrid/engine.h>
#include <stdio.h>

#include "support.h"

int allreduce_ring(REDUCTION_PARAMETERS, MPI_Comm comm);
int allreduce_doubling(REDUCTION_PARAMETERS, MPI_Comm comm);

static void combine_nothing(void *in, void *inout, int *count, MPI_Datatype *type) {}

int main(int argc, char **argv) {
  static void *output;
  static int finished_count;
  MPI_Init(&argc, &argv);
  const int size = atoi(argv[2]);
  if (output == NULL) output = SMPI_SHARED_MALLOC(size);
  MPI_Op op;
  MPI_Op_create(combine_nothing, 1, &op);
  (strcmp(argv[1], "ring") == 0 ? allreduce_ring : allreduce_doubling)(
      MPI_IN_PLACE, output, size / sizeof(double), MPI_DOUBLE, op, MPI_COMM_WORLD);
  if (++finished_count == get_size(MPI_COMM_WORLD)) printf("%.17g\n", simgrid_get_clock());
  MPI_Op_free(&op);
  return MPI_Finalize();
}
