#include "collsim/mpi/dropin/retained_handles.hpp"

#include <algorithm>
#include <utility>

namespace collsim::dropin {

void RetainedHandles::retain(const ReductionHandles& handles) {
  if (handles.op == MPI_OP_NULL) return;
  const std::lock_guard lock{mutex_};
  retained_.push_back(handles);
}

void RetainedHandles::release(const ReductionHandles& handles) {
  if (handles.op == MPI_OP_NULL) return;
  const std::lock_guard lock{mutex_};
  retained_.erase(std::ranges::find(retained_, handles));
  if (!deferred_.empty()) has_unreferenced_ = true;
}

template <class Handle>
bool RetainedHandles::defer_if_retained(Handle handle, Handle ReductionHandles::* field) {
  const std::lock_guard lock{mutex_};
  if (!std::ranges::contains(retained_, handle, field)) return false;
  deferred_.emplace_back().*field = handle;
  return true;
}

int RetainedHandles::free_type(MPI_Datatype* type) {
  if (type == nullptr || !defer_if_retained(*type, &ReductionHandles::type))
    return PMPI_Type_free(type);
  *type = MPI_DATATYPE_NULL;
  return MPI_SUCCESS;
}

int RetainedHandles::free_op(MPI_Op* op) {
  if (op == nullptr || !defer_if_retained(*op, &ReductionHandles::op)) return PMPI_Op_free(op);
  *op = MPI_OP_NULL;
  return MPI_SUCCESS;
}

void RetainedHandles::free_unreferenced() {
  if (!has_unreferenced()) return;
  std::vector<ReductionHandles> candidates;
  {
    const std::lock_guard lock{mutex_};
    candidates.swap(deferred_);
    has_unreferenced_ = false;
  }
  // A handle that is still retained is deferred again.
  for (ReductionHandles& handles : candidates) {
    if (handles.op != MPI_OP_NULL) free_op(&handles.op);
    if (handles.type != MPI_DATATYPE_NULL) free_type(&handles.type);
  }
}

}  // namespace collsim::dropin
