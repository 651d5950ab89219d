#pragma once

#include <span>
#include <vector>

#include <mpi.h>

#include "collsim/core/op/op.hpp"

namespace collsim::mpi {

/// The library's own predefined type, as find_mpi_type picks it.
MPI_Datatype native_primitive(Primitive primitive, std::string_view name = {});
MPI_Op native_op(PredefinedOp op);

/// `count` as MPI takes it. Throws CallError if it does not fit.
int narrow_count(Count count);
std::vector<int> narrow_counts(std::span<const Count> counts);

/// A type made in the MPI library by the same constructor calls as ours, and committed.
class NativeType {
 public:
  /// `name` is as for native_primitive.
  explicit NativeType(const Datatype& type, std::string_view name = {});
  NativeType(NativeType&& other) noexcept;
  NativeType& operator=(NativeType&& other) noexcept;
  ~NativeType();

  MPI_Datatype get() const { return handle_; }
  /// Gives a predefined type a handle of its own, which can be named.
  void make_private();
  /// Frees the handle now, unless it is predefined.
  void free_handle();

 private:
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
  bool is_owned_ = false;
};

/// An op and the type that it reduces, both in the MPI library.
class NativeReduction {
 public:
  NativeReduction(Op op, Datatype type, std::string_view type_name = {});
  NativeReduction(const NativeReduction&) = delete;
  NativeReduction& operator=(const NativeReduction&) = delete;
  ~NativeReduction();

  MPI_Op op() const { return native_op_; }
  MPI_Datatype type() const { return native_type_.get(); }
  /// A pending call may still apply the op, so this object must outlive it.
  void free_type() { native_type_.free_handle(); }
  void free_op();

 private:
  static void apply(void* in, void* inout, int* count, MPI_Datatype* type);

  Op op_;
  Datatype type_;
  NativeType native_type_;
  MPI_Op native_op_ = MPI_OP_NULL;
};

}  // namespace collsim::mpi
