#pragma once

#include <cstdint>

#include "collsim/sim/executor/observer.hpp"

namespace collsim::sim {

struct Job;

/// The completion callbacks of a job. A job that has a listener is freed when it has finished.
class JobListener {
 public:
  /// The rank's process has left the call, at its clock. It may join another call from here.
  virtual void on_rank_finished(Job& job, EndpointId rank) = 0;
  /// All ranks and aggregators have finished, and `job` is about to be freed.
  virtual void on_job_finished(Job& /*job*/) {}

 protected:
  ~JobListener() = default;
};

/// Replaces first-in, first-out matching in a job whose transfers are posted from outside any
/// coroutine, such as an application's point-to-point messages with tags and wildcards.
class MessageHandler {
 public:
  /// Returns the other end of `message`, with the receive's peer and slice set from the send. If
  /// there is none, stores `message` and returns null. An eager send is its buffered copy here.
  virtual Message* match_message(Message& message) = 0;
  /// Not called for an eager send, which is complete when `post` returns. Must not post or release.
  virtual void on_complete(Message& message) = 0;

 protected:
  ~MessageHandler() = default;
};

/// Starts work while the executor runs.
class Driver {
 public:
  /// A timer from Executor::set_timer has expired.
  virtual void on_timer(std::uint64_t value) = 0;
  /// No endpoint can advance at the current time. Called again if it makes one runnable.
  virtual void on_idle() = 0;

 protected:
  ~Driver() = default;
};

}  // namespace collsim::sim
