#pragma once

#include <cstdint>
#include <fstream>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collsim/mpi/dropin/job.hpp"
#include "collsim/mpi/dropin/trace/busy_wait.hpp"

namespace collsim::dropin {

/// One line of a trace, without its times and its request number.
struct TraceStep {
  std::string_view name;
  std::string arguments;
  bool is_receive = false;
  bool is_wildcard = false;
};

/// The requests that a wait or test function has completed, with their handles before the call.
struct CompletedRequest {
  MPI_Request handle;
  const MPI_Status* status;
};

/// Writes this process's file of a trace, in the format of docs/workloads.md.
/// Each `start` is the time at which the program entered the call, and the call ends now.
class Recorder {
 public:
  /// Throws InputError.
  Recorder(const std::string& directory, const Job& job);

  /// Starts the first computation interval.
  void begin();
  void finish();

  /// Defines `comm`, which has the groups of `prototype`. All members define communicators with
  /// equal groups in the same order.
  void add_communicator(MPI_Comm comm, MPI_Comm prototype);
  /// Does nothing if another thread has reused the handle since `number` was looked up.
  void remove_communicator(MPI_Comm comm, int number);
  /// The number of `comm` in this file, or nothing if it has a process of another job.
  std::optional<int> find_communicator(MPI_Comm comm);

  void record_call(Nanoseconds start, const TraceStep& step);
  void record_unsupported(Nanoseconds start, std::string_view function_name);
  /// Each step gets a request number. If `handle` is null, a wait for all of them follows.
  void record_started(Nanoseconds start, std::span<const TraceStep> steps,
                      const MPI_Request* handle);
  void record_completed(Nanoseconds start, std::span<const CompletedRequest> requests);

  void add_persistent(MPI_Request handle, MPI_Comm comm, std::vector<TraceStep> steps);
  void record_persistent_start(Nanoseconds start, MPI_Request handle);
  void record_request_free(Nanoseconds start, MPI_Request handle);

  /// Call these around each test or probe; see BusyWaitDetector.
  void begin_poll() {
    if (job_.is_multithreaded) mutex_.lock();
    busy_wait_.begin_poll();
    if (job_.is_multithreaded) mutex_.unlock();
  }
  void end_failed_poll(PollKey key) {
    if (job_.is_multithreaded) mutex_.lock();
    busy_wait_.end_failed_poll(key);
    if (job_.is_multithreaded) mutex_.unlock();
  }
  Nanoseconds end_successful_poll(PollKey key) {
    const auto lock = lock_if_multithreaded();
    return busy_wait_.end_successful_poll(key);
  }

 private:
  struct CommunicatorEntry {
    int number = 0;
    bool has_persistent_requests = false;
  };
  struct ActiveRequest {
    int number = 0;
    bool is_receive = false;
    bool is_wildcard = false;
    /// The other requests of a neighbourhood collective.
    std::vector<int> extra_numbers;
  };

  std::unique_lock<std::mutex> lock_if_multithreaded() {
    return job_.is_multithreaded ? std::unique_lock{mutex_} : std::unique_lock<std::mutex>{};
  }
  void write_started(Nanoseconds start, std::span<const TraceStep> steps,
                     const MPI_Request* handle);
  void append_numbers(const ActiveRequest& request, const MPI_Status* status, std::string& text);
  int allocate_request_number();
  void begin_line(Nanoseconds start, std::string_view name);
  void end_line();
  void flush();

  const Job& job_;
  std::string path_;
  std::ofstream file_;
  std::mutex mutex_;
  std::string buffer_;
  std::string wait_arguments_;
  Nanoseconds previous_end_ = 0;
  BusyWaitDetector busy_wait_;

  std::unordered_map<MPI_Comm, CommunicatorEntry> communicators_;
  std::unordered_map<std::size_t, int> instance_counts_;  ///< By the hash of the members.
  int communicator_count_ = 1;
  /// A library may return one handle for all requests that are complete at once.
  std::unordered_multimap<MPI_Request, ActiveRequest> active_requests_;
  std::unordered_map<MPI_Request, std::vector<TraceStep>> persistent_steps_;
  std::vector<int> free_request_numbers_;
  int request_number_count_ = 0;
};

}  // namespace collsim::dropin
