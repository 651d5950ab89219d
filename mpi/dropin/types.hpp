#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <mpi.h>

#include "collsim/core/op/op.hpp"

namespace collsim::dropin {

/// Reads a program's datatypes and ops into ours. Every type can be read, so that none makes one
/// rank decline a call that the others serve.
class Dictionary {
 public:
  Dictionary();
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary();

  /// A derived type is read once, and kept until the program frees it. Throws CallError.
  Datatype type_of(MPI_Datatype handle) const {
    if (handle == MPI_DATATYPE_NULL) return {};
    const Datatype* known = primitive_of(handle);
    return known != nullptr ? *known : derived_type_of(handle);
  }

  /// Null unless it is one of the named predefined types that the constructor lists.
  const Datatype* primitive_of(MPI_Datatype handle) const {
    for (const auto& [known, type] : primitives_) {
      if (known == handle) return &type;
    }
    return nullptr;
  }

  std::optional<PredefinedOp> predefined_op_of(MPI_Op handle) const {
    for (const auto& [known, op] : ops_) {
      if (known == handle) return op;
    }
    return std::nullopt;
  }

  /// Whether MPI defines `op` on `type`, and MPI_Reduce_local has to apply it.
  bool has_library_kernel(PredefinedOp op, MPI_Datatype type) const {
    return std::ranges::contains(library_kernels_, std::pair{op, type});
  }

 private:
  void add_library_kernels();
  Datatype derived_type_of(MPI_Datatype handle) const;
  Datatype decode(MPI_Datatype handle) const;

  std::vector<std::pair<MPI_Datatype, Datatype>> primitives_;
  std::vector<std::pair<MPI_Op, PredefinedOp>> ops_;
  std::vector<std::pair<PredefinedOp, MPI_Datatype>> library_kernels_;
  int keyval_ = MPI_KEYVAL_INVALID;
  mutable std::mutex mutex_;
};

}  // namespace collsim::dropin
