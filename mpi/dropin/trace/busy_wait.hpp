#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "collsim/mpi/executor/host.hpp"

namespace collsim::dropin {

using Nanoseconds = std::int64_t;

inline Nanoseconds read_trace_clock() {
  // SMPI adds the computation since the previous MPI call to its clock in PMPI_Wtime.
  if constexpr (mpi::is_simulated) return static_cast<Nanoseconds>(PMPI_Wtime() * 1e9);
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// Identifies what a test or probe polls for.
using PollKey = std::size_t;

/// Classifies the time spent around unsuccessful tests and probes. A run of closely spaced polls
/// that ends in the success of one of them is a wait, because it ends when the message arrives.
/// Any other run is computation, which the program interleaves with polls. A program that has just
/// left a long run with no message arriving is in such a loop, so its next runs are computation
/// even if a message ends them.
class BusyWaitDetector {
 public:
  void begin_poll() {
    // A long run samples the clock, which takes as long as a poll.
    if (poll_count_ < sampling_period || poll_count_ % sampling_period == 0) sample_clock();
  }

  void end_failed_poll(PollKey key) {
    ++poll_count_;
    if (failed_keys_.empty() || failed_keys_.back() != key) add_failed_key(key);
  }

  /// Returns the time at which the program began to wait.
  Nanoseconds end_successful_poll(PollKey key) {
    const bool is_sampled = poll_count_ < sampling_period || poll_count_ % sampling_period == 0;
    const Nanoseconds time = is_sampled ? last_sample_ : read_trace_clock();
    if (!std::ranges::contains(failed_keys_, key) || is_interrupted_at(time)) return time;
    clear_run();
    if (computing_run_count_ == 0) return run_start_;
    --computing_run_count_;
    return time;
  }

  /// Call it for every call that is recorded.
  void end_run() {
    if (poll_count_ >= sampling_period) computing_run_count_ = max_computing_run_count;
    clear_run();
  }

 private:
  static constexpr std::int64_t sampling_period = 16;
  static constexpr std::size_t max_key_count = 64;
  static constexpr Nanoseconds max_poll_interval = 2000;
  static constexpr int max_computing_run_count = 4;

  void clear_run() {
    poll_count_ = 0;
    failed_keys_.clear();
  }

  [[gnu::noinline]] void sample_clock() {
    const Nanoseconds time = read_trace_clock();
    if (poll_count_ == 0 || is_interrupted_at(time)) {
      clear_run();
      run_start_ = time;
    }
    last_sample_ = time;
  }

  [[gnu::noinline]] void add_failed_key(PollKey key) {
    if (failed_keys_.size() < max_key_count && !std::ranges::contains(failed_keys_, key))
      failed_keys_.push_back(key);
  }

  bool is_interrupted_at(Nanoseconds time) const {
    return time - last_sample_ >
           max_poll_interval * (poll_count_ > sampling_period ? sampling_period : 1);
  }

  std::int64_t poll_count_ = 0;
  int computing_run_count_ = 0;  ///< How many further runs are taken to be computation.
  Nanoseconds run_start_ = 0;
  Nanoseconds last_sample_ = 0;
  std::vector<PollKey> failed_keys_;
};

}  // namespace collsim::dropin
