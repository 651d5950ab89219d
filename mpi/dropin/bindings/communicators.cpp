// The functions that create and free communicators.

#include <numeric>

#include "collsim/mpi/dropin/runtime.hpp"
#include "collsim/mpi/dropin/trace/traced_call.hpp"

namespace collsim::dropin {
namespace {

/// Runs `constructor()`, which sets `*created`. `parent` contains all its processes, or is null.
/// The trace has the call as a barrier, on `parent` if `is_collective_over_parent`.
template <class Constructor>
int create_communicator(MPI_Comm parent, bool is_collective_over_parent, const MPI_Comm* created,
                        Constructor constructor) {
  Runtime* const runtime = Runtime::get();
  if (runtime == nullptr) return constructor();
  Recorder* const recorder = runtime->recorder();
  const Nanoseconds start = recorder != nullptr ? read_trace_clock() : 0;
  if (is_collective_over_parent) runtime->synchronise(parent);
  const int error = constructor();
  if (error != MPI_SUCCESS) return error;
  runtime->add_communicator(*created, parent);
  if (recorder == nullptr) return error;
  recorder->add_communicator(*created, *created);
  MPI_Comm comm = is_collective_over_parent ? parent : *created;
  if (comm != MPI_COMM_NULL)
    TracedCall{*recorder, comm, start}.record_collective({.comm = comm}, runtime->dictionary());
  return error;
}

/// For a constructor that is collective over `parent`, and whose last argument is `created`.
template <class Constructor, class... Arguments>
int construct(Constructor constructor, MPI_Comm* created, MPI_Comm parent, Arguments... arguments) {
  return create_communicator(parent, true, created,
                             [&] { return constructor(parent, arguments..., created); });
}

/// The duplicate gets no shadow, because creating one blocks.
int trace_nonblocking_duplicate(int error, MPI_Comm comm, const MPI_Comm* created) {
  Recorder* const recorder = get_recorder();
  if (recorder != nullptr && error == MPI_SUCCESS) recorder->add_communicator(*created, comm);
  return error;
}

int free_communicator(MPI_Comm* comm, int (*free_function)(MPI_Comm*)) {
  Runtime* const runtime = Runtime::get();
  if (runtime == nullptr || comm == nullptr) return free_function(comm);
  Recorder* const recorder = runtime->recorder();
  MPI_Comm handle = *comm;
  const std::optional<int> number =
      recorder != nullptr ? recorder->find_communicator(handle) : std::nullopt;
  const int error = runtime->shadows().free_communicator(comm, free_function);
  if (number && error == MPI_SUCCESS) recorder->remove_communicator(handle, *number);
  return error;
}

/// The ranks that `group` has in `comm`, if it holds this rank.
std::vector<EndpointId> translate_members(MPI_Comm comm, MPI_Group group) {
  int rank = MPI_UNDEFINED;
  int size = 0;
  if (group != MPI_GROUP_NULL) PMPI_Group_rank(group, &rank);
  if (rank == MPI_UNDEFINED) return {};
  PMPI_Group_size(group, &size);
  std::vector<int> own(size);
  std::ranges::iota(own, 0);
  std::vector<EndpointId> members(size);
  MPI_Group whole = MPI_GROUP_NULL;
  PMPI_Comm_group(comm, &whole);
  PMPI_Group_translate_ranks(group, size, own.data(), whole, members.data());
  PMPI_Group_free(&whole);
  return members;
}

/// Null on a real library, where constructors need no barrier.
const Shadow* find_simulated_shadow(MPI_Comm comm) {
  return mpi::is_simulated && Runtime::get() != nullptr ? Runtime::get()->shadows().find(comm)
                                                        : nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names.
extern "C" {

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* created) {
  return construct(PMPI_Comm_dup, created, comm);
}

int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* created) {
  return construct(PMPI_Comm_dup_with_info, created, comm, info);
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* created) {
  return construct(PMPI_Comm_split, created, comm, colour, key);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* created) {
  return construct(PMPI_Comm_split_type, created, comm, type, key, info);
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* created) {
  return construct(PMPI_Comm_create, created, comm, group);
}

int MPI_Cart_create(MPI_Comm comm, int dimensions, const int* sizes, const int* periods,
                    int reorder, MPI_Comm* created) {
  return construct(PMPI_Cart_create, created, comm, dimensions, sizes, periods, reorder);
}

int MPI_Cart_sub(MPI_Comm comm, const int* kept, MPI_Comm* created) {
  return construct(PMPI_Cart_sub, created, comm, kept);
}

int MPI_Graph_create(MPI_Comm comm, int nodes, const int* index, const int* edges, int reorder,
                     MPI_Comm* created) {
  return construct(PMPI_Graph_create, created, comm, nodes, index, edges, reorder);
}

int MPI_Dist_graph_create(MPI_Comm comm, int count, const int* sources, const int* degrees,
                          const int* targets, const int* weights, MPI_Info info, int reorder,
                          MPI_Comm* created) {
  return construct(PMPI_Dist_graph_create, created, comm, count, sources, degrees, targets, weights,
                   info, reorder);
}

int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int in_degree, const int* sources,
                                   const int* source_weights, int out_degree, const int* targets,
                                   const int* target_weights, MPI_Info info, int reorder,
                                   MPI_Comm* created) {
  return construct(PMPI_Dist_graph_create_adjacent, created, comm, in_degree, sources,
                   source_weights, out_degree, targets, target_weights, info, reorder);
}

int MPI_Intercomm_merge(MPI_Comm comm, int is_high, MPI_Comm* created) {
  return construct(PMPI_Intercomm_merge, created, comm, is_high);
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* created) {
  return create_communicator(comm, false, created, [=] {
    if (const Shadow* shadow = find_simulated_shadow(comm))
      Runtime::get()->synchronise(*shadow, translate_members(comm, group));
    return PMPI_Comm_create_group(comm, group, tag, created);
  });
}

int MPI_Intercomm_create(MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag,
                         MPI_Comm* created) {
  return create_communicator(MPI_COMM_NULL, false, created, [=] {
    return PMPI_Intercomm_create(local, leader, bridge, remote_leader, tag, created);
  });
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* created, MPI_Request* request) {
  return trace_nonblocking_duplicate(PMPI_Comm_idup(comm, created, request), comm, created);
}

#if MPI_VERSION >= 4
int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* created, MPI_Request* request) {
  return trace_nonblocking_duplicate(PMPI_Comm_idup_with_info(comm, info, created, request), comm,
                                     created);
}

int MPI_Comm_create_from_group(MPI_Group group, const char* tag, MPI_Info info,
                               MPI_Errhandler handler, MPI_Comm* created) {
  return create_communicator(MPI_COMM_NULL, false, created, [=] {
    return PMPI_Comm_create_from_group(group, tag, info, handler, created);
  });
}

int MPI_Intercomm_create_from_groups(MPI_Group local, int leader, MPI_Group remote,
                                     int remote_leader, const char* tag, MPI_Info info,
                                     MPI_Errhandler handler, MPI_Comm* created) {
  return create_communicator(MPI_COMM_NULL, false, created, [=] {
    return PMPI_Intercomm_create_from_groups(local, leader, remote, remote_leader, tag, info,
                                             handler, created);
  });
}
#endif

int MPI_Comm_free(MPI_Comm* comm) { return free_communicator(comm, PMPI_Comm_free); }

int MPI_Comm_disconnect(MPI_Comm* comm) { return free_communicator(comm, PMPI_Comm_disconnect); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace collsim::dropin
