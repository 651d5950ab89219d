// Prints the median one-way time between two ranks, as CSV for collsim calibrate.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { trips = 101, largest = 4 << 20 };

static int compare(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

int main(int argc, char** argv) {
  static char sent[largest], received[largest];
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  memset(sent, 1, largest);
  MPI_Comm node;
  int ranks_per_node = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks_per_node);
  if (rank == 0) puts("benchmark,nodes,ppn,bytes,median_us");
  for (int size = 1; size <= largest; size *= 2) {
    double times[trips];
    for (int trip = 0; trip < trips; ++trip) {
      const double start = MPI_Wtime();
      if (rank == 0) MPI_Send(sent, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(received, size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) MPI_Send(sent, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      times[trip] = (MPI_Wtime() - start) / 2;
    }
    qsort(times, trips, sizeof *times, compare);
    if (rank == 0) {
      printf("pingpong,%d,%d,%d,%.3f\n", 2 / ranks_per_node, ranks_per_node, size,
             times[trips / 2] * 1e6);
    }
  }
  return MPI_Finalize();
}
