// Initialisation and finalisation in the World and Sessions models, and the release of the handles
// that a pending call may still use.

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "collsim/mpi/dropin/bindings/fortran.hpp"
#include "collsim/mpi/dropin/runtime.hpp"

namespace collsim::dropin {
namespace {

/// What keeps a real library initialised.
struct InitialisationState {
  std::mutex mutex;
  bool has_world = false;
  int session_count = 0;
  /// The highest thread level that the program is told of.
  int max_visible_level = MPI_THREAD_MULTIPLE;
} initialisation;

/// MPI_Finalize deletes the attributes of MPI_COMM_SELF in reverse order, so this callback follows
/// all of the program's, which may still make or complete collective calls.
int finish_on_finalize(MPI_Comm /*comm*/, int /*keyval*/, void* /*value*/, void* /*state*/) {
  if (initialisation.session_count == 0 && Runtime::get() != nullptr) Runtime::get()->finish();
  return MPI_SUCCESS;
}

void open_world(int thread_level) {
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Comm_group(MPI_COMM_WORLD, &group);
  Job job{group};
  job.is_multithreaded = thread_level == MPI_THREAD_MULTIPLE && !mpi::is_simulated;
  if constexpr (!mpi::is_simulated) {
    MPI_Comm parent = MPI_COMM_NULL;
    PMPI_Comm_get_parent(&parent);
    job.is_spawned = parent != MPI_COMM_NULL;
    int keyval = MPI_KEYVAL_INVALID;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_on_finalize, &keyval, nullptr);
    PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, nullptr);
    initialisation.has_world = true;
    redirect_fortran_bindings();
  }
  Runtime& runtime = Runtime::open(job);
  runtime.add_communicator(MPI_COMM_SELF, MPI_COMM_NULL);
  // Last, because it synchronises the ranks, whose traces all start at time zero.
  runtime.add_communicator(MPI_COMM_WORLD, MPI_COMM_NULL);
  if (Recorder* const recorder = runtime.recorder()) {
    recorder->add_communicator(MPI_COMM_SELF, MPI_COMM_SELF);
    recorder->begin();
  }
}

bool needs_progress_thread() {
  return BackgroundProgress::uses_thread && !Setup::is_native_requested();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names.
extern "C" {

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const bool raises_level = needs_progress_thread() && provided != nullptr;
  const int error =
      PMPI_Init_thread(argc, argv, raises_level ? MPI_THREAD_MULTIPLE : required, provided);
  if (error != MPI_SUCCESS) return error;
  if (raises_level) {
    // Some programs refuse to run unless `provided` equals `required`.
    initialisation.max_visible_level = required;
    *provided = std::min(*provided, required);
  }
  open_world(required);
  return error;
}

int MPI_Init(int* argc, char*** argv) {
  int level = MPI_THREAD_SINGLE;
  // With this variable, MPICH's MPI_Init gives a level that the program may rely on.
  const bool has_default_level = std::getenv("MPIR_CVAR_DEFAULT_THREAD_LEVEL") != nullptr;
  if (needs_progress_thread())
    return MPI_Init_thread(argc, argv, has_default_level ? MPI_THREAD_MULTIPLE : level, &level);
  const int error = PMPI_Init(argc, argv);
  if (error != MPI_SUCCESS) return error;
  PMPI_Query_thread(&level);
  open_world(level);
  return error;
}

int MPI_Query_thread(int* provided) {
  const int error = PMPI_Query_thread(provided);
  if (error == MPI_SUCCESS) *provided = std::min(*provided, initialisation.max_visible_level);
  return error;
}

int MPI_Finalize() {
  if (mpi::is_simulated && Runtime::get() != nullptr) {
    Runtime::get()->finish();
    Runtime::close();
  }
  // MPICH turns its locks off before it runs the delete callbacks.
  if (BackgroundProgress::uses_thread && initialisation.session_count == 0 &&
      Runtime::get() != nullptr)
    Runtime::get()->stop_background_progress();
  const int error = PMPI_Finalize();
  initialisation.has_world = false;
  if (initialisation.session_count == 0) Runtime::close();
  return error;
}

#if MPI_VERSION >= 4
int MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session* session) {
  const int error = PMPI_Session_init(info, handler, session);
  if (error != MPI_SUCCESS) return error;
  const std::lock_guard lock{initialisation.mutex};
  ++initialisation.session_count;
  if (Runtime::get() == nullptr) {
    // The call is local, so the ranks compare their settings when they create a communicator.
    MPI_Group group = MPI_GROUP_NULL;
    PMPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    redirect_fortran_bindings();
    Runtime::open(Job{group});
  }
  return error;
}

int MPI_Session_finalize(MPI_Session* session) {
  std::unique_lock lock{initialisation.mutex};
  const bool is_last = --initialisation.session_count == 0 && !initialisation.has_world;
  if (is_last && Runtime::get() != nullptr) {
    Runtime::get()->finish();
    Runtime::close();
  }
  lock.unlock();
  return PMPI_Session_finalize(session);
}
#endif

int MPI_Type_free(MPI_Datatype* type) {
  Runtime* const runtime = Runtime::get();
  return runtime != nullptr ? runtime->pending().retained_handles().free_type(type)
                            : PMPI_Type_free(type);
}

int MPI_Op_free(MPI_Op* op) {
  Runtime* const runtime = Runtime::get();
  return runtime != nullptr ? runtime->pending().retained_handles().free_op(op) : PMPI_Op_free(op);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace collsim::dropin
