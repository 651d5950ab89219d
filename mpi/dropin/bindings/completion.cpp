// The functions that start, wait for, test and free requests.

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "collsim/mpi/dropin/runtime.hpp"

namespace collsim::dropin {
namespace {

template <class Value>
using SmallVector = boost::container::small_vector<Value, 16>;

enum class CompletionKind : std::uint8_t { test, wait_all, wait_some };

/// The arguments of a wait or test function.
struct CompletionArguments {
  MPI_Request* requests = nullptr;
  int request_count = 0;
  MPI_Status* statuses = nullptr;
  int status_count = 0;
  CompletionKind kind = CompletionKind::test;

  bool is_test() const { return kind == CompletionKind::test; }
};

/// Which requests a call has completed. Status `i` belongs to request `indices[i]`, or to request
/// `i` if `indices` is null.
struct CompletedIndices {
  int count = 0;
  const int* indices = nullptr;
};

PersistentCalls* get_persistent_calls() {
  Runtime* const runtime = Runtime::get();
  return runtime != nullptr ? &runtime->persistent() : nullptr;
}

template <class Function>
[[gnu::always_inline]] inline int call_with_substitution(const CompletionArguments& arguments,
                                                         MPI_Status* statuses, Function function) {
  PersistentCalls* const persistent = get_persistent_calls();
  if (arguments.is_test()) poll_pending_calls();
  const PersistentCalls::Substitution substitution{persistent, arguments.requests,
                                                   arguments.request_count,
                                                   arguments.kind == CompletionKind::wait_all};
  const int error = function(statuses);
  if (Runtime* const runtime = Runtime::get()) runtime->pending().free_unreferenced_handles();
  return error;
}

void record_completion(Recorder& recorder, Nanoseconds start, const MPI_Request* handles,
                       const MPI_Status* statuses, CompletedIndices completed) {
  SmallVector<CompletedRequest> requests;
  for (int i = 0; i < completed.count; ++i)
    requests.push_back(
        {handles[completed.indices != nullptr ? completed.indices[i] : i], statuses + i});
  recorder.record_completed(start, {requests.data(), requests.size()});
}

/// `handles` and `own_statuses` are scratch space for `arguments.request_count` elements.
/// It is inlined because a program may make an unsuccessful test every 50 ns.
template <class Function, class GetCompleted>
[[gnu::always_inline]] inline int complete_traced(Recorder& recorder,
                                                  const CompletionArguments& arguments,
                                                  MPI_Request* handles, MPI_Status* own_statuses,
                                                  Function function, GetCompleted get_completed) {
  std::copy_n(arguments.requests, arguments.request_count, handles);
  const bool ignores_statuses =
      arguments.statuses == MPI_STATUS_IGNORE || arguments.statuses == MPI_STATUSES_IGNORE;
  MPI_Status* const statuses = ignores_statuses ? own_statuses : arguments.statuses;
  if (arguments.is_test()) recorder.begin_poll();
  const Nanoseconds start = arguments.is_test() ? 0 : read_trace_clock();

  const int error = call_with_substitution(arguments, statuses, function);
  if (error != MPI_SUCCESS) return error;
  const CompletedIndices completed = get_completed();
  const PollKey key = std::hash<MPI_Request>{}(handles[0]);
  if (completed.count > 0) {
    record_completion(recorder, arguments.is_test() ? recorder.end_successful_poll(key) : start,
                      handles, statuses, completed);
  } else if (arguments.is_test()) {
    recorder.end_failed_poll(key);
  }
  return error;
}

/// Runs `function(statuses)`, and records the requests that `get_completed()` then lists.
template <class Function, class GetCompleted>
[[gnu::always_inline]] inline int complete_requests(const CompletionArguments& arguments,
                                                    Function function, GetCompleted get_completed) {
  Recorder* const recorder = get_recorder();
  if (recorder == nullptr || arguments.requests == nullptr || arguments.request_count <= 0)
    return call_with_substitution(arguments, arguments.statuses, function);
  constexpr int max_stack_count = 32;
  if (arguments.request_count <= max_stack_count) {
    std::array<MPI_Request, max_stack_count> handles;
    std::array<MPI_Status, max_stack_count> statuses;
    return complete_traced(*recorder, arguments, handles.data(), statuses.data(), function,
                           get_completed);
  }
  std::vector<MPI_Request> handles(arguments.request_count);
  std::vector<MPI_Status> statuses(arguments.status_count);
  return complete_traced(*recorder, arguments, handles.data(), statuses.data(), function,
                         get_completed);
}

int start_request(Runtime& runtime, MPI_Request* request) {
  Recorder* const recorder = runtime.recorder();
  const Nanoseconds start = recorder != nullptr ? read_trace_clock() : 0;
  MPI_Request handle = *request;
  const std::optional<int> served = runtime.start_persistent(handle);
  const int error = served ? *served : PMPI_Start(request);
  if (recorder != nullptr && error == MPI_SUCCESS) recorder->record_persistent_start(start, handle);
  return error;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names.
extern "C" {

int MPI_Start(MPI_Request* request) {
  Runtime* const runtime = Runtime::get();
  return runtime != nullptr && request != nullptr ? start_request(*runtime, request)
                                                  : PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request* requests) {
  Runtime* const runtime = Runtime::get();
  if (runtime == nullptr || requests == nullptr || count < 0 ||
      (runtime->persistent().is_empty() && runtime->recorder() == nullptr))
    return PMPI_Startall(count, requests);
  for (int i = 0; i < count; ++i) {
    if (const int error = start_request(*runtime, requests + i); error != MPI_SUCCESS) return error;
  }
  return MPI_SUCCESS;
}

int MPI_Request_free(MPI_Request* request) {
  if (Runtime* const runtime = Runtime::get(); runtime != nullptr && request != nullptr) {
    if (Recorder* const recorder = runtime->recorder())
      recorder->record_request_free(read_trace_clock(), *request);
    runtime->persistent().remove(*request);
  }
  return PMPI_Request_free(request);
}

int MPI_Request_get_status(MPI_Request request, int* is_done, MPI_Status* status) {
  poll_pending_calls();
  const PersistentCalls::Substitution substitution{get_persistent_calls(), &request, 1, false};
  return PMPI_Request_get_status(request, is_done, status);
}

int MPI_Test(MPI_Request* request, int* is_done, MPI_Status* status) {
  return complete_requests(
      {request, 1, status, 1, CompletionKind::test},
      [=](MPI_Status* result) { return PMPI_Test(request, is_done, result); },
      [=] { return CompletedIndices{*is_done != 0 ? 1 : 0}; });
}

int MPI_Testall(int count, MPI_Request* requests, int* are_done, MPI_Status* statuses) {
  return complete_requests(
      {requests, count, statuses, count, CompletionKind::test},
      [=](MPI_Status* results) { return PMPI_Testall(count, requests, are_done, results); },
      [=] { return CompletedIndices{*are_done != 0 ? count : 0}; });
}

int MPI_Testany(int count, MPI_Request* requests, int* index, int* is_done, MPI_Status* status) {
  return complete_requests(
      {requests, count, status, 1, CompletionKind::test},
      [=](MPI_Status* result) { return PMPI_Testany(count, requests, index, is_done, result); },
      [=] { return CompletedIndices{*is_done != 0 && *index != MPI_UNDEFINED ? 1 : 0, index}; });
}

int MPI_Testsome(int count, MPI_Request* requests, int* done_count, int* indices,
                 MPI_Status* statuses) {
  return complete_requests(
      {requests, count, statuses, count, CompletionKind::test},
      [=](MPI_Status* results) {
        return PMPI_Testsome(count, requests, done_count, indices, results);
      },
      [=] { return CompletedIndices{*done_count, indices}; });
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return complete_requests(
      {request, 1, status, 1, CompletionKind::wait_all},
      [=](MPI_Status* result) {
        return wait_or_poll([=] { return PMPI_Wait(request, result); },
                            [=](int* is_done) { return PMPI_Test(request, is_done, result); });
      },
      [] { return CompletedIndices{1}; });
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  return complete_requests(
      {requests, count, statuses, count, CompletionKind::wait_all},
      [=](MPI_Status* results) {
        return wait_or_poll(
            [=] { return PMPI_Waitall(count, requests, results); },
            [=](int* are_done) { return PMPI_Testall(count, requests, are_done, results); });
      },
      [=] { return CompletedIndices{count}; });
}

int MPI_Waitany(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  return complete_requests(
      {requests, count, status, 1, CompletionKind::wait_some},
      [=](MPI_Status* result) {
        return wait_or_poll(
            [=] { return PMPI_Waitany(count, requests, index, result); },
            [=](int* is_done) { return PMPI_Testany(count, requests, index, is_done, result); });
      },
      [=] { return CompletedIndices{*index != MPI_UNDEFINED ? 1 : 0, index}; });
}

int MPI_Waitsome(int count, MPI_Request* requests, int* done_count, int* indices,
                 MPI_Status* statuses) {
  return complete_requests(
      {requests, count, statuses, count, CompletionKind::wait_some},
      [=](MPI_Status* results) {
        return wait_or_poll(
            [=] { return PMPI_Waitsome(count, requests, done_count, indices, results); },
            [=](int* is_done) {
              const int error = PMPI_Testsome(count, requests, done_count, indices, results);
              if (error == MPI_SUCCESS) *is_done = *done_count;
              return error;
            });
      },
      [=] { return CompletedIndices{*done_count, indices}; });
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace collsim::dropin
