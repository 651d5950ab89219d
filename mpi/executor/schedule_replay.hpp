#pragma once

#include <vector>

#include "collsim/core/call/plan.hpp"
#include "collsim/core/op/reducer.hpp"
#include "collsim/core/registry/selection.hpp"
#include "collsim/core/schedule/schedule.hpp"
#include "collsim/mpi/executor/delivery.hpp"

namespace collsim::mpi {

class Engine;

/// One rank's schedule in a short call, which is replayed when the call recurs.
///
/// An algorithm sees neither data nor time, so the same arguments give the same steps. Playing them
/// skips the planning, the choice of algorithm and the coroutines, which together take as long as a
/// short message between two cores. Peers cannot tell the difference.
class ScheduleReplay {
 public:
  /// Whether a call is plain enough: one count, and predefined types and ops.
  static bool can_record(const Plan& plan);

  /// Forgets what it holds, and starts to record the steps of a call.
  void begin(const Selection& selection, const Call& call, const Plan& plan);
  void on_post(const Transfer& transfer);
  void on_release(const Transfer& transfer);
  void on_reduce(const Slice& left, const Slice& right, const Slice& result);
  void on_copy(const Slice& from, const Slice& to);
  void on_allocate(Bytes size);
  /// The call has done something that cannot be played back.
  void abort_recording() { is_aborted_ = true; }
  /// The call has ended well.
  void end() { is_complete_ = !is_aborted_; }

  bool matches(const Selection& selection, const Call& call, Buffers buffers) const;
  Count messages(Direction direction) const;

  bool is_complete() const { return is_complete_; }

  void start(Buffers buffers, MPI_Comm comm, int tag);
  /// Runs the started steps up to the first that would block, and returns whether all are done.
  /// Throws a Fault.
  bool poll();
  /// `start` and `poll` until done. Keeps `engine` moving while it waits. Throws a Fault.
  void play(Buffers buffers, MPI_Comm comm, int tag, Engine& engine);

 private:
  static constexpr std::size_t max_steps = 256;
  static constexpr Bytes max_scratch = kibibytes(256);

  class Backend;
  struct Message {
    TransferDescriptor descriptor;
    const Transfer* open_transfer;
    MPI_Request request;
  };

  void append_step(ScheduleStep step);

  bool is_complete_ = false;
  bool is_aborted_ = false;
  Selection selection_;
  Call call_;
  bool has_input_ = false;
  bool has_output_ = false;
  Reducer reducer_;
  std::vector<ScheduleStep> steps_;
  std::vector<Message> messages_;  ///< By `ScheduleStep::request`.
  std::vector<Count> scratch_starts_;
  std::vector<std::byte> scratch_;

  std::vector<std::byte*> buffer_addresses_;  ///< By BufferId.
  MPI_Comm comm_ = MPI_COMM_NULL;
  int tag_ = 0;
  std::uint32_t next_step_ = 0;
};

}  // namespace collsim::mpi
