#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "collsim/mpi/dropin/pending.hpp"

namespace collsim::dropin {

struct PersistentCall : PendingCall {
  /// True from MPI_Start until a wait or test function reports the completion.
  bool is_active = false;
  /// Records the first execution of a short call, so that later ones skip the algorithm's
  /// coroutines.
  mpi::ScheduleReplay recording;
  bool is_recording = false;
};

/// The persistent collectives that the drop-in serves. A generalised request cannot be restarted,
/// so the program's handle is a persistent receive of the library that is never started: the
/// library treats it as an inactive request, which is correct except while the call is active.
class PersistentCalls {
 public:
  explicit PersistentCalls(PendingCalls& pending) : pending_{pending} {}

  bool is_empty() const { return count_.load(std::memory_order_relaxed) == 0; }
  /// Takes a prepared call, and returns the program's handle.
  MPI_Request add(std::unique_ptr<PersistentCall> call);
  /// Null if `handle` is another kind of request.
  PersistentCall* find(MPI_Request handle) const;
  /// Does nothing if `handle` is another kind of request. The caller then frees `handle`.
  void remove(MPI_Request handle);

  /// Throws what prevents the call from starting.
  void start(PersistentCall& call);
  /// Waits for `call` without a generalised request. It stays active if it has an error to raise.
  void wait(PersistentCall& call);

  /// During its lifetime, each active call in `requests` is replaced by its generalised request, so
  /// that any wait or test function of the library gives the right result. With `may_block` it
  /// first waits for the calls, which spares the generalised request unless there is an error.
  class Substitution {
   public:
    Substitution(PersistentCalls* calls, MPI_Request* requests, int count, bool may_block) {
      if (calls != nullptr && !calls->is_empty() && requests != nullptr && count > 0)
        substitute(*calls, {requests, static_cast<std::size_t>(count)}, may_block);
    }
    Substitution(const Substitution&) = delete;
    Substitution& operator=(const Substitution&) = delete;
    ~Substitution() {
      if (!entries_.empty()) restore();
    }

   private:
    struct Entry {
      MPI_Request* slot;
      MPI_Request handle;
      PersistentCall* call;
    };

    void substitute(PersistentCalls& calls, std::span<MPI_Request> requests, bool may_block);
    void restore();

    std::vector<Entry> entries_;
  };

 private:
  PendingCalls& pending_;
  mutable std::mutex mutex_;
  std::unordered_map<MPI_Request, std::unique_ptr<PersistentCall>> calls_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace collsim::dropin
