#include "collsim/mpi/native/types.hpp"

#include <array>
#include <climits>
#include <cstdio>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "collsim/core/datatype/mpi_names.hpp"
#include "collsim/support/error.hpp"

namespace collsim::mpi {
namespace {

MPI_Datatype construct(const Construction& made) {
  const std::vector<NativeType> parts(made.types.begin(), made.types.end());
  std::vector<MPI_Datatype> types;
  types.reserve(parts.size());
  for (const NativeType& part : parts) types.push_back(part.get());
  const int count = narrow_count(made.count);
  const std::vector<int> lengths = narrow_counts(made.block_lengths);
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  switch (made.kind) {
    using enum Construction::Kind;
    case primitive:
      return native_primitive(made.primitive);
    case contiguous:
      MPI_Type_contiguous(count, types[0], &handle);
      break;
    case vector:
      MPI_Type_vector(count, lengths[0], narrow_count(made.stride), types[0], &handle);
      break;
    case hvector:
      MPI_Type_create_hvector(count, lengths[0], made.stride, types[0], &handle);
      break;
    case indexed:
      MPI_Type_indexed(count, lengths.data(), narrow_counts(made.displacements).data(), types[0],
                       &handle);
      break;
    case structure: {
      const std::vector<MPI_Aint> offsets(made.displacements.begin(), made.displacements.end());
      MPI_Type_create_struct(count, lengths.data(), offsets.data(), types.data(), &handle);
      break;
    }
    case resized:
      MPI_Type_create_resized(types[0], made.lower_bound.value, made.extent.value, &handle);
      break;
  }
  MPI_Type_commit(&handle);
  return handle;
}

}  // namespace

MPI_Datatype native_primitive(Primitive primitive, std::string_view name) {
#define COLLSIM_HANDLE_OF(handle, primitive) handle,
  const std::array types{COLLSIM_MPI_TYPES(COLLSIM_HANDLE_OF)
                             COLLSIM_MPI_FORTRAN_TYPES(COLLSIM_HANDLE_OF)};
#undef COLLSIM_HANDLE_OF
  return types[find_mpi_type(primitive, name) - mpi_type_names.data()];
}

MPI_Op native_op(PredefinedOp op) {
  const std::array<MPI_Op, predefined_op_count> ops{MPI_SUM,  MPI_PROD, MPI_MIN,    MPI_MAX,
                                                    MPI_LAND, MPI_LOR,  MPI_LXOR,   MPI_BAND,
                                                    MPI_BOR,  MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
  return ops[static_cast<std::size_t>(op)];
}

int narrow_count(Count count) {
  if (count > INT_MAX || count < INT_MIN) {
    throw CallError{fmt::format("{} does not fit the int that the MPI library takes", count)};
  }
  return static_cast<int>(count);
}

std::vector<int> narrow_counts(std::span<const Count> counts) {
  std::vector<int> narrow;
  narrow.reserve(counts.size());
  for (const Count count : counts) narrow.push_back(narrow_count(count));
  return narrow;
}

NativeType::NativeType(const Datatype& type, std::string_view name) {
  if (type.is_null()) return;
  handle_ = name.empty() ? construct(type.construction())
                         : native_primitive(*type.uniform_primitive(), name);
  is_owned_ = !type.is_predefined();
}

NativeType::NativeType(NativeType&& other) noexcept
    : handle_{other.handle_}, is_owned_{std::exchange(other.is_owned_, false)} {}

NativeType& NativeType::operator=(NativeType&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(is_owned_, other.is_owned_);
  return *this;
}

NativeType::~NativeType() { free_handle(); }

void NativeType::free_handle() {
  if (std::exchange(is_owned_, false)) MPI_Type_free(&handle_);
}

void NativeType::make_private() {
  if (!std::exchange(is_owned_, true)) MPI_Type_dup(handle_, &handle_);
}

NativeReduction::NativeReduction(Op op, Datatype type, std::string_view type_name)
    : op_{std::move(op)}, type_{std::move(type)}, native_type_{type_, type_name} {
  if (op_.is_null()) return;
  if (const auto predefined = op_.predefined()) {
    native_op_ = native_op(*predefined);
    return;
  }
  // MPI gives an op no context but the type. Our address rides in the type's name, since a global
  // would be shared by the ranks of an SMPI run.
  native_type_.make_private();
  MPI_Type_set_name(native_type_.get(), fmt::format("{}", static_cast<void*>(this)).c_str());
  MPI_Op_create(&NativeReduction::apply, op_.is_commutative() ? 1 : 0, &native_op_);
}

NativeReduction::~NativeReduction() { free_op(); }

void NativeReduction::free_op() {
  if (native_op_ != MPI_OP_NULL && !op_.predefined()) MPI_Op_free(&native_op_);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void NativeReduction::apply(void* in, void* inout, int* count, MPI_Datatype* type) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Type_get_name(*type, name.data(), &length);
  void* address = nullptr;
  if (std::sscanf(name.data(), "%p", &address) != 1) {
    std::fputs("collsim: the MPI library gave a user's op a type other than the call's\n", stderr);
    std::abort();
  }
  const auto& self = *static_cast<const NativeReduction*>(address);
  self.op_.function()(in, inout, *count, self.type_);
}

}  // namespace collsim::mpi
