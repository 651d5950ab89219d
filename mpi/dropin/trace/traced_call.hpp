#pragma once

#include <string_view>
#include <vector>

#include "collsim/mpi/dropin/call_reader.hpp"
#include "collsim/mpi/dropin/trace/recorder.hpp"

namespace collsim::dropin {

/// One direction of a point-to-point call.
struct RawTransfer {
  Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  int peer = MPI_PROC_NULL;
  int tag = 0;
};

/// Translates one of the program's calls to trace lines. Construct it on entry, and call one
/// `record` function after the library's call has succeeded. `request` is null in blocking mode.
class TracedCall {
 public:
  TracedCall(Recorder& recorder, MPI_Comm comm, Mode mode = Mode::blocking,
             const MPI_Request* request = nullptr)
      : recorder_{recorder}, comm_{comm}, mode_{mode}, request_{request} {}
  /// For a blocking call that was entered at `start`.
  TracedCall(Recorder& recorder, MPI_Comm comm, Nanoseconds start)
      : recorder_{recorder}, comm_{comm}, start_{start} {}

  /// `name` is the trace's name for the call, such as `ssend` or `irecv`.
  void record_transfer(std::string_view name, const RawTransfer& transfer);
  void record_exchange(const RawTransfer& send, const RawTransfer& receive);
  /// A matching probe is written as the receive, since it removes the message from the queue.
  void record_probe(const MPI_Status& status, bool is_matching);
  void record_collective(const RawCall& raw, const Dictionary& dictionary);
  /// Writes a message for each neighbour. `raw.collective` is the form without a topology.
  void record_neighborhood(const RawCall& raw);

 private:
  /// Writes an `unsupported` line if the trace does not define the communicator.
  bool resolve_communicator();
  TraceStep make_step(std::string_view name, Count bytes, int peer, int tag) const;
  void record_requests(std::span<const TraceStep> steps);

  Recorder& recorder_;
  MPI_Comm comm_;
  Mode mode_ = Mode::blocking;
  const MPI_Request* request_ = nullptr;
  Nanoseconds start_ = read_trace_clock();
  int comm_number_ = 0;
};

/// The part of a blocking receive that its status describes.
RawTransfer describe_received(const MPI_Status& status);

}  // namespace collsim::dropin
