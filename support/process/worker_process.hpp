#pragma once

#include <sys/types.h>

#include "collsim/support/descriptor.hpp"
#include "collsim/support/process/backtrace.hpp"
#include "collsim/support/process/workers.hpp"

namespace collsim {

/// The parent's side of one forked worker of a WorkerPool. Destroying it kills the worker.
class WorkerProcess {
 public:
  enum class Outcome : std::uint8_t { result, input_error, exception };
  struct Reply {
    Outcome outcome = Outcome::result;
    bool is_last = false;
    std::string text;
  };
  using Work = decltype(WorkerPool::Handlers::work);

  explicit WorkerProcess(const Work& work);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  void start(const WorkerPool::Task& task);

  /// Readable when the task has ended.
  int reply_descriptor() const { return channel_.get(); }
  /// Nothing if the worker has died.
  std::optional<Reply> read_reply();

  /// Readable when the worker has printed something.
  int output_descriptor() const { return printed_.get(); }
  void collect_output();
  std::string take_output();

  std::uint64_t mark() const { return shared_->mark.load(std::memory_order_relaxed); }
  /// The CPU time used since a call of this last saw the mark move. A worker that sleeps
  /// uses none, so each call that finds it so counts for a little.
  Seconds time_without_progress();

  Bytes resident_memory() const;

  /// Ends a worker that is still running, so that it leaves a backtrace.
  void interrupt() const;
  /// Empty unless the worker has ended by a signal.
  const Backtrace& get_backtrace() const { return shared_->backtrace; }

  /// Waits for a worker that is dying, and says what it died of.
  Crash await_death();

 private:
  struct SharedMemory {
    std::atomic<std::uint64_t> mark;
    Backtrace backtrace;
  };

  pid_t pid_ = 0;
  Descriptor channel_;
  Descriptor printed_;
  SharedMemory* shared_ = nullptr;
  std::string output_;
  std::optional<std::uint64_t> seen_mark_;
  Seconds seen_time_;
  Seconds stalled_for_;
};

}  // namespace collsim
