#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "collsim/support/units.hpp"

namespace collsim {

/// What a task can ask of the process that runs it.
class Worker {
 public:
  explicit Worker(std::atomic<std::uint64_t>& mark) : mark_{&mark} {}

  /// While a mark has this bit set, the task may take as long as it likes.
  static constexpr std::uint64_t unwatched = std::uint64_t{1} << 63;

  /// Says how far the task has come, at the cost of one store. Each task starts at zero.
  void mark(std::uint64_t progress) { mark_->store(progress, std::memory_order_relaxed); }

  /// Has a new process take over after this task.
  void retire() { is_retiring_ = true; }
  bool is_retiring() const { return is_retiring_; }

 private:
  std::atomic<std::uint64_t>* mark_;
  bool is_retiring_ = false;
};

/// How a task ended without a result.
struct Crash {
  bool stalled = false;    ///< It was stopped, because its mark stood still.
  bool killed = false;     ///< From outside, or for its memory: another try may succeed.
  std::uint64_t mark = 0;  ///< The last that it published.
  std::string cause;       ///< Such as `died of signal 11 (Segmentation fault)`.
  std::string output;      ///< The end of what it printed.
  std::string backtrace;   ///< The frames in the user's code, on one line, if there are any.
  std::string source;      ///< `file:line` of the innermost of those, if it is known.
};

/// One line: the cause, the last line printed before any library's backtrace, and our backtrace.
std::string to_string(const Crash& crash);

/// The cores that this process may use.
int available_cores();

/// Runs tasks in forked processes, so that one which crashes takes no other with it.
///
/// A worker is a copy of this process, made when it is first needed, and keeps its state from one
/// task to the next. It dies with this process. What it prints goes to standard error after its
/// task, or into the Crash.
class WorkerPool {
 public:
  /// Tasks are numbered from zero, in the order added.
  using TaskId = std::size_t;

  struct Task {
    TaskId id = 0;
    std::string request;
  };

  struct Options {
    int jobs = 1;
    /// The CPU time for which a task's mark may stand still.
    std::optional<Seconds> stall_limit;
    /// What all workers together may hold. Past it, the largest is stopped.
    std::optional<Bytes> memory_limit;
  };

  struct Handlers {
    /// Called in a worker. An InputError passes to the caller of `run`; any other is a Crash.
    std::function<std::string(const Task&, Worker&)> work;
    /// These are called in this process, as tasks end. They may add tasks, or throw.
    std::function<void(const Task&, std::string_view result)> on_result;
    std::function<void(const Task&, const Crash&)> on_crash;
    /// If set, called about ten times a second.
    std::function<void()> on_tick;
    /// If set, called before each tick for each task that is running.
    std::function<void(const Task&, std::uint64_t mark)> on_mark;
  };

  explicit WorkerPool(Options options) : options_{options} {}

  /// Tasks start in the order added.
  TaskId add(std::string request = {});
  /// Adds a task that starts before all that are waiting.
  TaskId add_first(std::string request);
  /// Forgets the tasks that have not started.
  void drop_waiting() { waiting_.clear(); }

  /// Returns when no task is left. However it ends, no worker outlives it.
  void run(const Handlers& handlers);

 private:
  Options options_;
  std::deque<Task> waiting_;
  TaskId next_id_ = 0;
};

}  // namespace collsim
