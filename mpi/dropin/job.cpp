#include "collsim/mpi/dropin/job.hpp"

namespace collsim::dropin {

bool Job::contains(MPI_Comm comm) const {
  const auto contains_group = [&](auto get_group) {
    MPI_Group members = MPI_GROUP_NULL;
    MPI_Group others = MPI_GROUP_NULL;
    get_group(comm, &members);
    PMPI_Group_difference(members, group, &others);
    int other_count = 0;
    PMPI_Group_size(others, &other_count);
    if (others != MPI_GROUP_EMPTY) PMPI_Group_free(&others);
    PMPI_Group_free(&members);
    return other_count == 0;
  };
  return contains_group(PMPI_Comm_group) &&
         (!is_inter_communicator(comm) || contains_group(PMPI_Comm_remote_group));
}

}  // namespace collsim::dropin
