#pragma once

#include <mpi.h>

namespace collsim::dropin {

/// The processes that were launched together: MPI_COMM_WORLD, or the process set `mpi://WORLD`.
struct Job {
  explicit Job(MPI_Group processes) : group{processes} {
    PMPI_Group_rank(group, &rank);
    PMPI_Group_size(group, &size);
  }

  /// False if `comm` has a spawned or connected process, which may run without the drop-in.
  bool contains(MPI_Comm comm) const;

  MPI_Group group;
  int rank = 0;
  int size = 0;
  bool is_spawned = false;
  /// Whether the program may call MPI from several threads at once.
  bool is_multithreaded = true;
};

inline bool is_inter_communicator(MPI_Comm comm) {
  int flag = 0;
  PMPI_Comm_test_inter(comm, &flag);
  return flag != 0;
}

}  // namespace collsim::dropin
