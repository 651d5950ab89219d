#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "collsim/mpi/dropin/observation.hpp"
#include "collsim/mpi/dropin/retained_handles.hpp"
#include "collsim/mpi/executor/owner_tracking_mutex.hpp"

namespace collsim::dropin {

class PendingCalls;

/// A non-blocking or persistent call that the drop-in serves.
struct PendingCall {
  PendingCalls* pool = nullptr;    ///< Null for a persistent call, which its table owns.
  std::shared_ptr<Shadow> shadow;  ///< Outlives MPI_Comm_free on the program's communicator.
  CallReader reader;
  std::unique_ptr<Observation> observation;
  mpi::Request request;
  /// The generalised request that completes with the call. The library's wait and test functions
  /// accept it together with their own requests.
  MPI_Request handle = MPI_REQUEST_NULL;
  /// If set, this execution replays recorded steps, and `request` is not started.
  mpi::ScheduleReplay* replay = nullptr;
  int error = MPI_SUCCESS;
  std::atomic<bool> is_complete = false;
};

/// The calls of this process that have started and are not complete.
class PendingCalls {
 public:
  explicit PendingCalls(mpi::Engine& engine) : engine_{engine} {}
  PendingCalls(const PendingCalls&) = delete;
  PendingCalls& operator=(const PendingCalls&) = delete;
  ~PendingCalls() = default;

  /// A pooled record for a non-blocking call. Pass it to `add` or `recycle`.
  PendingCall& acquire_record();
  void recycle(PendingCall& call);
  /// Adds a started call. A non-blocking call gets its generalised request, which is returned.
  MPI_Request add(PendingCall& call);
  /// The generalised request of a started persistent call, created on first use.
  MPI_Request get_request(PendingCall& call);

  RetainedHandles& retained_handles() { return retained_handles_; }

  /// Completes deferred frees, unless the caller is a callback that runs under one of our locks.
  void free_unreferenced_handles() {
    if (retained_handles_.has_unreferenced() && !engine_.is_locked_by_caller() &&
        !mutex_.is_held_by_caller())
      retained_handles_.free_unreferenced();
  }

  bool is_empty() const { return count_.load(std::memory_order_relaxed) == 0; }
  /// Progresses the calls from one of the program's MPI calls.
  void poll();
  /// Progresses the calls from any thread or callback, and returns whether any advanced.
  bool progress();
  /// Whether `poll` or `add` has run since the previous query.
  bool take_activity_flag() { return was_active_.exchange(false, std::memory_order_relaxed); }

  /// Polls until `test(is_done)`, one of the library's test functions, succeeds or fails.
  template <class Test>
  int poll_until(Test test) {
    for (mpi::Backoff backoff;; backoff.pause()) {
      poll();
      int is_done = 0;
      if (const int error = test(&is_done); error != MPI_SUCCESS || is_done != 0) return error;
    }
  }
  int wait(MPI_Request* request, MPI_Status* status);

 private:
  bool try_complete(PendingCall& call);

  mpi::Engine& engine_;
  mpi::OwnerTrackingMutex mutex_;
  std::vector<PendingCall*> calls_;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> was_active_ = false;
  RetainedHandles retained_handles_;

  std::mutex pool_mutex_;
  std::vector<std::unique_ptr<PendingCall>> records_;
  std::vector<PendingCall*> free_records_;
};

}  // namespace collsim::dropin
