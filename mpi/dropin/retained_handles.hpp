#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include <mpi.h>

namespace collsim::dropin {

/// The op and datatype handles that a call passes to MPI_Reduce_local.
struct ReductionHandles {
  MPI_Op op = MPI_OP_NULL;  ///< Null if the call uses a built-in kernel, or is no reduction.
  MPI_Datatype type = MPI_DATATYPE_NULL;

  bool operator==(const ReductionHandles&) const = default;
};

/// Defers MPI_Op_free and MPI_Type_free while a request still uses the handle. It makes no MPI call
/// with its mutex held, so user-defined ops and attribute callbacks can call it.
class RetainedHandles {
 public:
  void retain(const ReductionHandles& handles);
  void release(const ReductionHandles& handles);

  int free_type(MPI_Datatype* type);
  int free_op(MPI_Op* op);

  bool has_unreferenced() const { return has_unreferenced_.load(std::memory_order_relaxed); }
  /// Completes the deferred frees that no request blocks. It can run attribute delete callbacks, so
  /// call it on one of the program's threads, with no lock held.
  void free_unreferenced();

 private:
  template <class Handle>
  bool defer_if_retained(Handle handle, Handle ReductionHandles::* field);

  std::mutex mutex_;
  std::vector<ReductionHandles> retained_;
  std::vector<ReductionHandles> deferred_;  ///< One field of each entry is null.
  std::atomic<bool> has_unreferenced_ = false;
};

}  // namespace collsim::dropin
