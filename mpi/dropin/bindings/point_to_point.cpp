// Sends, receives and probes. They are traced, and the blocking ones poll the pending calls, which
// reacts sooner than the progress thread and is the only progress under SMPI.

#include <algorithm>
#include <climits>
#include <vector>

#include "collsim/mpi/dropin/bindings/macros.hpp"
#include "collsim/mpi/dropin/runtime.hpp"
#include "collsim/mpi/dropin/trace/traced_call.hpp"

namespace collsim::dropin {
namespace {

/// Runs `function()`, and `record(trace)` if it succeeds and a trace is being recorded.
template <class Function, class Record>
int call_traced(MPI_Comm comm, Mode mode, const MPI_Request* request, Function function,
                Record record) {
  Recorder* const recorder = get_recorder();
  if (recorder == nullptr) return function();
  TracedCall trace{*recorder, comm, mode, request};
  const int error = function();
  if (error == MPI_SUCCESS) record(trace);
  return error;
}

/// The same for a blocking call whose trace needs the status: `function(status)` and
/// `record(trace, status)`.
template <class Function, class Record>
int call_traced(MPI_Comm comm, MPI_Status* status, Function function, Record record) {
  MPI_Status own_status;
  if (status == MPI_STATUS_IGNORE && get_recorder() != nullptr) status = &own_status;
  return call_traced(
      comm, Mode::blocking, nullptr, [&] { return function(status); },
      [&](TracedCall& trace) { record(trace, *status); });
}

/// Calls `blocking(arguments...)`, or with pending calls `nonblocking(arguments..., request)`.
template <class Blocking, class Nonblocking, class... Arguments>
int send_and_poll(Blocking blocking, Nonblocking nonblocking, Arguments... arguments) {
  PendingCalls* const pending = get_pending_calls();
  if (pending == nullptr) return blocking(arguments...);
  MPI_Request request = MPI_REQUEST_NULL;
  const int error = nonblocking(arguments..., &request);
  return error != MPI_SUCCESS ? error : pending->wait(&request, MPI_STATUS_IGNORE);
}

int receive_and_poll(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                     MPI_Status* status) {
  PendingCalls* const pending = get_pending_calls();
  if (pending == nullptr || source == MPI_PROC_NULL)
    return PMPI_Recv(data, count, type, source, tag, comm, status);
  MPI_Request request = MPI_REQUEST_NULL;
  const int error = PMPI_Irecv(data, count, type, source, tag, comm, &request);
  return error != MPI_SUCCESS ? error : pending->wait(&request, status);
}

int exchange_and_poll(const void* in, int in_count, MPI_Datatype in_type, int destination,
                      int in_tag, void* out, int out_count, MPI_Datatype out_type, int source,
                      int out_tag, MPI_Comm comm, MPI_Status* status) {
  PendingCalls* const pending = get_pending_calls();
  if (pending == nullptr) {
    return PMPI_Sendrecv(in, in_count, in_type, destination, in_tag, out, out_count, out_type,
                         source, out_tag, comm, status);
  }
  MPI_Request request = MPI_REQUEST_NULL;
  if (const int error = PMPI_Isend(in, in_count, in_type, destination, in_tag, comm, &request);
      error != MPI_SUCCESS)
    return error;
  const int receive_error =
      receive_and_poll(out, out_count, out_type, source, out_tag, comm, status);
  const int send_error = pending->wait(&request, MPI_STATUS_IGNORE);
  return receive_error != MPI_SUCCESS ? receive_error : send_error;
}

/// Only SMPI needs the packed copy, whose size must fit an int.
int replace_and_poll(void* data, int count, MPI_Datatype type, int destination, int in_tag,
                     int source, int out_tag, MPI_Comm comm, MPI_Status* status) {
  MPI_Count type_size = 0;
  if (!mpi::is_simulated || get_pending_calls() == nullptr || count < 0 ||
      PMPI_Type_size_x(type, &type_size) != MPI_SUCCESS || type_size * count > INT_MAX)
    return PMPI_Sendrecv_replace(data, count, type, destination, in_tag, source, out_tag, comm,
                                 status);
  const int size = static_cast<int>(type_size * count);
  std::vector<char> packed(std::max(size, 1));
  int length = 0;
  PMPI_Pack(data, count, type, packed.data(), size, &length, comm);
  return exchange_and_poll(packed.data(), length, MPI_PACKED, destination, in_tag, data, count,
                           type, source, out_tag, comm, status);
}

int send_standard(const void* data, int count, MPI_Datatype type, int peer, int tag,
                  MPI_Comm comm) {
  return send_and_poll(PMPI_Send, PMPI_Isend, data, count, type, peer, tag, comm);
}

int send_synchronous(const void* data, int count, MPI_Datatype type, int peer, int tag,
                     MPI_Comm comm) {
  return send_and_poll(PMPI_Ssend, PMPI_Issend, data, count, type, peer, tag, comm);
}

/// Runs a probe that returns at once: `function(status)` sets `*has_message`.
template <class Function>
int probe_once(MPI_Comm comm, PollKey key, const int* has_message, MPI_Status* status,
               bool is_matching, Function function) {
  poll_pending_calls();
  Recorder* const recorder = get_recorder();
  if (recorder == nullptr) return function(status);
  MPI_Status own_status;
  if (status == MPI_STATUS_IGNORE) status = &own_status;
  recorder->begin_poll();
  const int error = function(status);
  if (error != MPI_SUCCESS) return error;
  if (*has_message == 0) {
    recorder->end_failed_poll(key);
  } else {
    const Nanoseconds wait_start = recorder->end_successful_poll(key);
    TracedCall{*recorder, comm, wait_start}.record_probe(*status, is_matching);
  }
  return error;
}

PollKey make_probe_key(int source, int tag) {
  return (static_cast<PollKey>(source) << 32) ^ static_cast<PollKey>(tag);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names.
extern "C" {

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* has_message, MPI_Status* status) {
  return probe_once(
      comm, make_probe_key(source, tag), has_message, status, false,
      [=](MPI_Status* result) { return PMPI_Iprobe(source, tag, comm, has_message, result); });
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int* has_message, MPI_Message* message,
                MPI_Status* status) {
  return probe_once(comm, make_probe_key(source, tag), has_message, status, true,
                    [=](MPI_Status* result) {
                      return PMPI_Improbe(source, tag, comm, has_message, message, result);
                    });
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
  return call_traced(
      comm, status,
      [=](MPI_Status* result) {
        return wait_or_poll(
            [=] { return PMPI_Probe(source, tag, comm, result); },
            [=](int* has_message) { return PMPI_Iprobe(source, tag, comm, has_message, result); });
      },
      [](TracedCall& trace, const MPI_Status& result) { trace.record_probe(result, false); });
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  return call_traced(
      comm, status,
      [=](MPI_Status* result) {
        return wait_or_poll([=] { return PMPI_Mprobe(source, tag, comm, message, result); },
                            [=](int* has_message) {
                              return PMPI_Improbe(source, tag, comm, has_message, message, result);
                            });
      },
      [](TracedCall& trace, const MPI_Status& result) { trace.record_probe(result, true); });
}

#define COLLSIM_SUFFIX
#define COLLSIM_COUNT int
#define COLLSIM_POLLING(polling_function, library_function) polling_function
#include "collsim/mpi/dropin/bindings/point_to_point.inc"
#undef COLLSIM_SUFFIX
#undef COLLSIM_COUNT
#undef COLLSIM_POLLING

#if MPI_VERSION >= 4
#define COLLSIM_SUFFIX _c
#define COLLSIM_COUNT MPI_Count
#define COLLSIM_POLLING(polling_function, library_function) library_function##_c
#include "collsim/mpi/dropin/bindings/point_to_point.inc"
#undef COLLSIM_SUFFIX
#undef COLLSIM_COUNT
#undef COLLSIM_POLLING
#endif

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace collsim::dropin
