#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "collsim/mpi/executor/operation.hpp"
#include "collsim/mpi/executor/owner_tracking_mutex.hpp"

namespace collsim::mpi {

/// Moves a process's non-blocking calls, whichever communicator and thread they belong to.
/// A peer may need any of them to move, so all of them do while the process waits for one.
class Engine {
 public:
  /// Begins a prepared call and keeps it moving. It never blocks: with `may_share_tags`, the call
  /// is queued until no earlier call on `wire` has its tags or is queued itself.
  void start(Operation& operation, const Wire& wire, bool may_share_tags);
  /// Whether a call given to `start` has ended.
  bool has_ended(const Operation& operation);
  /// The same, after moving what can move.
  bool test(const Operation& operation);
  void wait(const Operation& operation);

  /// Begins a prepared call that no other thread knows, and returns when it has ended.
  void run(Operation& operation);

  /// True in a callback that the library runs while the calling thread is inside this engine.
  bool is_locked_by_caller() const { return mutex_.is_held_by_caller(); }
  bool is_idle() const { return running_count_.load(std::memory_order_relaxed) == 0; }
  /// Moves what can move without waiting, and says whether anything did.
  bool poll();
  /// Waits until no call on `wire` has these tags or is queued.
  void vacate(const Wire& wire, int first_tag);

 private:
  struct QueuedCall {
    Operation* operation;
    const Wire* wire;
  };

  bool is_active(const Operation& operation) const;
  bool is_blocked(const Wire& wire, int first_tag, std::span<const QueuedCall> earlier) const;
  void begin_queued();
  bool poll_locked();
  void block(Operation* foreground);
  void forget_ended();

  OwnerTrackingMutex mutex_;
  std::vector<Operation*> running_;
  std::vector<QueuedCall> queued_;
  std::atomic<std::size_t> running_count_ = 0;

  std::vector<MPI_Request> requests_;
  std::vector<std::pair<Operation*, Operation::Piece*>> obstacles_;
};

}  // namespace collsim::mpi
