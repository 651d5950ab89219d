#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "collsim/mpi/dropin/background_progress.hpp"
#include "collsim/mpi/dropin/persistent.hpp"
#include "collsim/mpi/dropin/shadow_table.hpp"
#include "collsim/mpi/dropin/trace/recorder.hpp"

namespace collsim::dropin {

/// The drop-in's state in one MPI process, while MPI is initialised.
class Runtime {
 public:
  /// Null if MPI is not initialised, or was initialised by a call that is not intercepted.
  static Runtime* get() {
    if constexpr (mpi::is_simulated) return get_simulated_instance();
    return instance;
  }
  /// Creates the instance if there is none. A bad setting ends the program with a message.
  static Runtime& open(const Job& job);
  /// Makes no MPI call on a real library, so it can follow the library's finalisation.
  static void close();
  static bool was_ever_opened() { return has_been_opened; }

  explicit Runtime(const Job& job);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() = default;

  /// Ends the trace and writes the report. Collective over the job; later calls do nothing.
  void finish();
  void stop_background_progress() { background_.stop(); }

  /// Collective over `comm`; see ShadowTable::add.
  void add_communicator(MPI_Comm comm, MPI_Comm parent);

  /// These return MPI's error code, or nothing if the library is to serve the call.
  std::optional<int> serve_blocking(const RawCall& raw);
  std::optional<int> serve_nonblocking(const RawCall& raw, MPI_Request* request);
  std::optional<int> serve_persistent(const RawCall& raw, MPI_Request* request);
  std::optional<int> start_persistent(MPI_Request request);

  /// Under SMPI, which has no background progress: polls pending calls until all of `peers` have
  /// arrived, so that none needs them during the library's blocking call that follows.
  void synchronise(const Shadow& shadow, std::span<const EndpointId> peers);
  void synchronise(MPI_Comm comm);

  const Job& job() const { return job_; }
  const Dictionary& dictionary() const { return dictionary_; }
  const ShadowTable& shadows() const { return shadows_; }
  PendingCalls& pending() { return pending_; }
  PersistentCalls& persistent() { return persistent_; }
  /// Null unless COLLSIM_TRACE is set.
  Recorder* recorder() { return recorder_.get(); }

 private:
  static Runtime*& get_simulated_instance();
  static Runtime*& get_slot() { return mpi::is_simulated ? get_simulated_instance() : instance; }

  Shadow* find_shadow(const RawCall& raw, Mode mode);
  /// Reads a call, and returns whether the drop-in serves it. Throws CallError.
  bool admit(const RawCall& raw, Mode mode, Shadow& shadow, CallReader& reader,
             std::unique_ptr<Observation>& observation);
  /// Fills `call` with a started non-blocking or a prepared persistent request, if it is admitted.
  bool create_request(const RawCall& raw, Mode mode, Shadow& shadow, PendingCall& call);
  void report_unread(const RawCall& raw, Mode mode, std::string_view reason);
  Report* report_for(const RawCall& raw, const Shadow& shadow);
  const Selection& automatic(Collective collective, const Shadow& shadow) const;
  void warn_if_unused(MPI_Comm job_comm) const;

  static inline Runtime* instance = nullptr;
  static inline bool has_been_opened = false;

  Job job_;
  Setup setup_;
  Dictionary dictionary_;
  Report report_;
  mpi::Engine engine_;
  PendingCalls pending_{engine_};
  PersistentCalls persistent_{pending_};
  BackgroundProgress background_{pending_, !setup_.is_all_native};
  ShadowTable shadows_{job_, setup_, engine_, background_.is_available()};
  std::unique_ptr<Recorder> recorder_;
  std::array<std::vector<Selection>, 2> automatic_;  ///< By kind of communicator and collective.
  std::atomic<bool> has_served_ = false;
  bool is_finished_ = false;
};

/// Null unless a trace is being recorded.
inline Recorder* get_recorder() {
  Runtime* const runtime = Runtime::get();
  return runtime != nullptr ? runtime->recorder() : nullptr;
}

/// Null unless a wait has to poll.
inline PendingCalls* get_pending_calls() {
  Runtime* const runtime = Runtime::get();
  return runtime != nullptr && !runtime->pending().is_empty() ? &runtime->pending() : nullptr;
}

/// Calls `wait()`, or while there are pending calls polls them and `test(is_done)`.
template <class Wait, class Test>
int wait_or_poll(Wait wait, Test test) {
  PendingCalls* const pending = get_pending_calls();
  return pending != nullptr ? pending->poll_until(test) : wait();
}

inline void poll_pending_calls() {
  if (PendingCalls* const pending = get_pending_calls()) pending->poll();
}

}  // namespace collsim::dropin
