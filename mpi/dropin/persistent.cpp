#include "collsim/mpi/dropin/persistent.hpp"

#include <utility>

#include "collsim/support/error.hpp"

namespace collsim::dropin {

MPI_Request PersistentCalls::add(std::unique_ptr<PersistentCall> call) {
  MPI_Request handle = MPI_REQUEST_NULL;
  PMPI_Recv_init(nullptr, 0, MPI_BYTE, call->shadow->id(), 0, call->shadow->comm(), &handle);
  // The report needs each execution's decisions.
  call->is_recording =
      !call->observation && call->request.record_to(call->recording, call->reader.call());
  pending_.retained_handles().retain(call->reader.reduction_handles());
  const std::lock_guard lock{mutex_};
  calls_[handle] = std::move(call);
  count_ = calls_.size();
  return handle;
}

PersistentCall* PersistentCalls::find(MPI_Request handle) const {
  if (is_empty()) return nullptr;
  const std::lock_guard lock{mutex_};
  const auto entry = calls_.find(handle);
  return entry != calls_.end() ? entry->second.get() : nullptr;
}

void PersistentCalls::remove(MPI_Request handle) {
  PersistentCall* const call = find(handle);
  if (call == nullptr) return;
  // Freeing an active collective is erroneous, but the other ranks still need its messages.
  wait(*call);
  if (call->handle != MPI_REQUEST_NULL) PMPI_Wait(&call->handle, MPI_STATUS_IGNORE);
  pending_.retained_handles().release(call->reader.reduction_handles());
  std::unique_lock lock{mutex_};
  const auto node = calls_.extract(handle);
  count_ = calls_.size();
  lock.unlock();
  pending_.free_unreferenced_handles();
}

void PersistentCalls::start(PersistentCall& call) {
  if (call.is_active) throw CallError{"MPI_Start was called on a request that is already active"};
  if (call.observation) call.observation->begin();
  if (call.is_recording && call.is_complete) {
    call.is_recording = false;
    if (call.error == MPI_SUCCESS) call.recording.end();
    if (call.recording.is_complete()) call.replay = &call.recording;
    call.recording.abort_recording();
  }
  if (call.replay == nullptr) {
    call.request.start();
  } else {
    call.recording.start(call.reader.buffers(), call.shadow->comm(), call.request.first_tag());
    call.error = MPI_SUCCESS;
    if (call.recording.poll()) {
      call.is_active = true;
      return;
    }
  }
  call.is_active = true;
  pending_.add(call);
}

void PersistentCalls::wait(PersistentCall& call) {
  if (!call.is_active) return;
  for (mpi::Backoff backoff; !call.is_complete.load(std::memory_order_acquire); backoff.pause())
    pending_.poll();
  call.is_active = call.error != MPI_SUCCESS || call.handle != MPI_REQUEST_NULL;
}

void PersistentCalls::Substitution::substitute(PersistentCalls& calls,
                                               std::span<MPI_Request> requests, bool may_block) {
  for (MPI_Request& request : requests) {
    PersistentCall* const call = calls.find(request);
    if (call != nullptr && may_block) calls.wait(*call);
    if (call != nullptr && call->is_active)
      entries_.push_back(
          {&request, std::exchange(request, calls.pending_.get_request(*call)), call});
  }
}

void PersistentCalls::Substitution::restore() {
  for (const auto& [slot, handle, call] : entries_) {
    if (std::exchange(*slot, handle) != MPI_REQUEST_NULL) continue;
    call->handle = MPI_REQUEST_NULL;
    call->is_active = false;
  }
}

}  // namespace collsim::dropin
