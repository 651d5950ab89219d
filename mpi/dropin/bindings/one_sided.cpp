// One-sided synchronisation, and other communication that the trace format cannot express.
//
// These functions poll the pending calls: on a shared-memory window Open MPI returns from them
// without entering its progress loop, and a program may spin on them. The trace names those that
// complete transfers, so that a replay can say that it charged their recorded duration.

#include "collsim/mpi/dropin/runtime.hpp"

#define COLLSIM_DEFINE_POLLING(function, is_traced, parameters, arguments) \
  extern "C" int function parameters {                                     \
    using namespace collsim::dropin;                                       \
    poll_pending_calls();                                                  \
    Recorder* const recorder = get_recorder();                             \
    if (!(is_traced) || recorder == nullptr) return P##function arguments; \
    const Nanoseconds start = read_trace_clock();                          \
    const int error = P##function arguments;                               \
    recorder->record_unsupported(start, #function);                        \
    return error;                                                          \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names.
COLLSIM_DEFINE_POLLING(MPI_Win_test, false, (MPI_Win window, int* is_done), (window, is_done))
COLLSIM_DEFINE_POLLING(MPI_Win_sync, false, (MPI_Win window), (window))
COLLSIM_DEFINE_POLLING(MPI_Win_fence, true, (int assertion, MPI_Win window), (assertion, window))
COLLSIM_DEFINE_POLLING(MPI_Win_complete, true, (MPI_Win window), (window))
COLLSIM_DEFINE_POLLING(MPI_Win_wait, true, (MPI_Win window), (window))
COLLSIM_DEFINE_POLLING(MPI_Win_unlock, true, (int rank, MPI_Win window), (rank, window))
COLLSIM_DEFINE_POLLING(MPI_Win_unlock_all, true, (MPI_Win window), (window))
COLLSIM_DEFINE_POLLING(MPI_Win_flush, true, (int rank, MPI_Win window), (rank, window))
COLLSIM_DEFINE_POLLING(MPI_Win_flush_all, true, (MPI_Win window), (window))
COLLSIM_DEFINE_POLLING(MPI_Win_flush_local, true, (int rank, MPI_Win window), (rank, window))
COLLSIM_DEFINE_POLLING(MPI_Win_flush_local_all, true, (MPI_Win window), (window))
COLLSIM_DEFINE_POLLING(MPI_File_close, true, (MPI_File * file), (file))
#if MPI_VERSION >= 4
COLLSIM_DEFINE_POLLING(MPI_Pready, true, (int partition, MPI_Request request), (partition, request))
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
