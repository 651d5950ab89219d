#include "collsim/mpi/dropin/pending.hpp"

#include <algorithm>

#include "collsim/mpi/dropin/errors.hpp"

namespace collsim::dropin {
namespace {

int on_query(void* record, MPI_Status* status) {
  const auto& call = *static_cast<PendingCall*>(record);
  // The load synchronises with the thread that wrote the result and the error code.
  const int error = call.is_complete.load(std::memory_order_acquire) ? call.error : MPI_SUCCESS;
  if (status == MPI_STATUS_IGNORE) return error;
  status->MPI_SOURCE = MPI_ANY_SOURCE;
  status->MPI_TAG = MPI_ANY_TAG;
  status->MPI_ERROR = error;
  PMPI_Status_set_elements(status, MPI_BYTE, 0);
  PMPI_Status_set_cancelled(status, 0);
  return error;
}

int on_free(void* record) {
  auto& call = *static_cast<PendingCall*>(record);
  if (call.pool != nullptr) call.pool->recycle(call);
  return MPI_SUCCESS;
}

/// MPI does not let a collective be cancelled.
int on_cancel(void* /*call*/, int /*is_complete*/) { return MPI_ERR_REQUEST; }

void create_request(PendingCall& call) {
  PMPI_Grequest_start(on_query, on_free, on_cancel, &call, &call.handle);
}

}  // namespace

PendingCall& PendingCalls::acquire_record() {
  const std::lock_guard lock{pool_mutex_};
  if (free_records_.empty())
    free_records_.push_back(records_.emplace_back(std::make_unique<PendingCall>(this)).get());
  PendingCall& call = *free_records_.back();
  free_records_.pop_back();
  return call;
}

void PendingCalls::recycle(PendingCall& call) {
  const std::lock_guard lock{pool_mutex_};
  free_records_.push_back(&call);
}

MPI_Request PendingCalls::add(PendingCall& call) {
  call.error = MPI_SUCCESS;
  call.is_complete.store(false, std::memory_order_relaxed);
  if (call.pool != nullptr) {
    retained_handles_.retain(call.reader.reduction_handles());
    create_request(call);
  }
  was_active_.store(true, std::memory_order_relaxed);
  const std::lock_guard lock{mutex_};
  calls_.push_back(&call);
  count_.store(calls_.size(), std::memory_order_relaxed);
  return call.handle;
}

MPI_Request PendingCalls::get_request(PendingCall& call) {
  if (call.handle != MPI_REQUEST_NULL) return call.handle;
  const std::lock_guard lock{mutex_};
  create_request(call);
  if (call.is_complete) PMPI_Grequest_complete(call.handle);
  return call.handle;
}

void PendingCalls::poll() {
  was_active_.store(true, std::memory_order_relaxed);
  progress();
}

bool PendingCalls::progress() {
  if (is_empty() || engine_.is_locked_by_caller()) return false;
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock.owns_lock()) return false;
  const bool has_advanced = engine_.poll();
  const auto completed_count =
      std::erase_if(calls_, [this](PendingCall* call) { return try_complete(*call); });
  count_.store(calls_.size(), std::memory_order_relaxed);
  return has_advanced || completed_count > 0;
}

bool PendingCalls::try_complete(PendingCall& call) {
  if (call.observation && !call.observation->is_ready()) return false;
  try {
    if (call.replay != nullptr ? !call.replay->poll() : !call.request.has_ended()) return false;
    if (call.replay == nullptr) call.request.wait();
    if (call.observation) call.observation->conclude();
  } catch (const std::exception&) {
    call.error = explain_exception(call.reader.call().collective);
  }
  if (call.pool != nullptr) {
    call.request = {};
    call.observation.reset();
    call.shadow.reset();
    retained_handles_.release(call.reader.reduction_handles());
  }
  // Another thread may reuse or delete `call` as soon as it is complete.
  MPI_Request handle = call.handle;
  call.is_complete.store(true, std::memory_order_release);
  if (handle != MPI_REQUEST_NULL) PMPI_Grequest_complete(handle);
  return true;
}

int PendingCalls::wait(MPI_Request* request, MPI_Status* status) {
  if (is_empty()) return PMPI_Wait(request, status);
  return poll_until([&](int* is_done) { return PMPI_Test(request, is_done, status); });
}

}  // namespace collsim::dropin
