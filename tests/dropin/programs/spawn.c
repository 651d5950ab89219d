/* Spawns a child that runs without the drop-in, and reduces over communicators that include it. */
#include "expect.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm inter, merged, duplicate;
  MPI_Comm_get_parent(&inter);
  const int is_child = inter != MPI_COMM_NULL;
  char* arguments[] = {"-u", "LD_PRELOAD", argv[0], NULL};
  if (!is_child)
    MPI_Comm_spawn("env", arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                   MPI_ERRCODES_IGNORE);
  MPI_Intercomm_merge(inter, is_child, &merged);
  MPI_Comm_dup(merged, &duplicate);
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, duplicate);
  EXPECT(sum == 2);
  MPI_Comm_free(&duplicate);
  MPI_Comm_free(&merged);
  MPI_Comm_disconnect(&inter);
  MPI_Finalize();
}
