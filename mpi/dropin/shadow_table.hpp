#pragma once

#include <memory>
#include <mutex>

#include "collsim/mpi/dropin/job.hpp"
#include "collsim/mpi/dropin/shadow.hpp"

namespace collsim::dropin {

/// Maps the program's communicators to their shadows. A communicator has a shadow on all of its
/// ranks or on none.
class ShadowTable {
 public:
  ShadowTable(const Job& job, const Setup& setup, mpi::Engine& engine,
              bool has_background_progress);
  ShadowTable(const ShadowTable&) = delete;
  ShadowTable& operator=(const ShadowTable&) = delete;
  ~ShadowTable();

  /// Collective over `comm`, which is new. `parent` is a communicator that contains all of its
  /// processes, or null. Throws InputError if the ranks' settings differ.
  void add(MPI_Comm comm, MPI_Comm parent);
  /// Null if the library serves all calls on `comm`.
  Shadow* find(MPI_Comm comm) const;
  /// Calls MPI_Comm_free or MPI_Comm_disconnect. The program's attribute delete callbacks still
  /// find the shadow, in whatever order each rank deletes the attributes.
  int free_communicator(MPI_Comm* comm, int (*free_function)(MPI_Comm*)) const;

  /// A private communicator over the whole job, or null if the program has created no such group.
  MPI_Comm get_job_comm() const { return job_shadow_ ? job_shadow_->comm() : MPI_COMM_NULL; }

 private:
  const Job& job_;
  const Setup& setup_;
  mpi::Engine& engine_;
  bool has_background_progress_;
  int node_id_;
  int keyval_ = MPI_KEYVAL_INVALID;
  // Not attributes: these two must outlive the delete callbacks that MPI_Finalize runs.
  std::shared_ptr<Shadow> world_shadow_;
  std::shared_ptr<Shadow> self_shadow_;
  std::once_flag job_shadow_assignment_;
  std::shared_ptr<Shadow> job_shadow_;
};

}  // namespace collsim::dropin
