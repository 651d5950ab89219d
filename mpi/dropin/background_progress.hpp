#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

#include "collsim/mpi/dropin/pending.hpp"

namespace collsim::dropin {

/// Progresses pending calls while the program blocks or polls in any function of the library,
/// intercepted or not. Open MPI runs a registered callback in its progress loop. Other libraries
/// have no such hook, so a thread polls the calls when the program has not done so for 1 ms.
class BackgroundProgress {
 public:
  /// Whether MPI must be initialised with MPI_THREAD_MULTIPLE.
#ifdef OPEN_MPI
  static constexpr bool uses_thread = false;
#else
  static constexpr bool uses_thread = !mpi::is_simulated;
#endif

  /// Without `is_needed` it does nothing, and is not available.
  BackgroundProgress(PendingCalls& pending, bool is_needed);
  BackgroundProgress(const BackgroundProgress&) = delete;
  BackgroundProgress& operator=(const BackgroundProgress&) = delete;
  ~BackgroundProgress() { stop(); }

  /// If false, non-blocking and persistent calls must go to the library.
  bool is_available() const { return is_available_; }
  /// Call it after each `PendingCalls::add`.
  void notify_start() {
    if constexpr (uses_thread) wake_thread();
  }
  /// Call it before the library is finalised.
  void stop();

 private:
  void wake_thread();
  void run_thread();

  PendingCalls& pending_;
  bool is_available_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<std::uint32_t> start_count_ = 0;
  std::once_flag thread_creation_;
  std::thread thread_;
};

}  // namespace collsim::dropin
