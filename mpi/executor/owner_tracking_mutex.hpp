#pragma once

#include <atomic>
#include <mutex>
#include <thread>

namespace collsim::mpi {

/// A non-recursive mutex that detects re-entry. The MPI library runs callbacks (progress hooks and
/// user-defined ops) from calls that are made with the mutex held.
class OwnerTrackingMutex {
 public:
  void lock() {
    mutex_.lock();
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  /// Fails if the calling thread holds the mutex.
  bool try_lock() {
    if (is_held_by_caller() || !mutex_.try_lock()) return false;
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    return true;
  }
  void unlock() {
    owner_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }
  bool is_held_by_caller() const {
    return owner_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> owner_;
};

}  // namespace collsim::mpi
