#pragma once

#include <array>
#include <string_view>

#include "collsim/core/datatype/primitive.hpp"

/// MPI's predefined types, each with the primitive that it is on a 64-bit system. A primitive's
/// usual name comes first. A library may have other code for each name.
#define COLLSIM_MPI_TYPES(TYPE)                        \
  TYPE(MPI_BYTE, byte)                                 \
  TYPE(MPI_C_BOOL, boolean)                            \
  TYPE(MPI_UINT8_T, uint8)                             \
  TYPE(MPI_UINT16_T, uint16)                           \
  TYPE(MPI_UINT32_T, uint32)                           \
  TYPE(MPI_UINT64_T, uint64)                           \
  TYPE(MPI_UNSIGNED_CHAR, uint8)                       \
  TYPE(MPI_UNSIGNED_SHORT, uint16)                     \
  TYPE(MPI_UNSIGNED, uint32)                           \
  TYPE(MPI_UNSIGNED_LONG, uint64)                      \
  TYPE(MPI_UNSIGNED_LONG_LONG, uint64)                 \
  TYPE(MPI_INT8_T, int8)                               \
  TYPE(MPI_INT16_T, int16)                             \
  TYPE(MPI_INT32_T, int32)                             \
  TYPE(MPI_INT64_T, int64)                             \
  TYPE(MPI_SIGNED_CHAR, int8)                          \
  TYPE(MPI_SHORT, int16)                               \
  TYPE(MPI_INT, int32)                                 \
  TYPE(MPI_LONG, int64)                                \
  TYPE(MPI_LONG_LONG, int64)                           \
  TYPE(MPI_AINT, int64)                                \
  TYPE(MPI_OFFSET, int64)                              \
  TYPE(MPI_COUNT, int64)                               \
  TYPE(MPI_FLOAT, float32)                             \
  TYPE(MPI_DOUBLE, float64)                            \
  TYPE(MPI_LONG_DOUBLE, long_double)                   \
  TYPE(MPI_C_FLOAT_COMPLEX, complex64)                 \
  TYPE(MPI_C_DOUBLE_COMPLEX, complex128)               \
  TYPE(MPI_C_LONG_DOUBLE_COMPLEX, complex_long_double) \
  TYPE(MPI_SHORT_INT, short_int)                       \
  TYPE(MPI_2INT, two_int)                              \
  TYPE(MPI_LONG_INT, long_int)                         \
  TYPE(MPI_FLOAT_INT, float_int)                       \
  TYPE(MPI_DOUBLE_INT, double_int)                     \
  TYPE(MPI_LONG_DOUBLE_INT, long_double_int)

/// Fortran's types, at the sizes that its compilers give them by default.
#define COLLSIM_MPI_FORTRAN_TYPES(TYPE) \
  TYPE(MPI_INTEGER, int32)              \
  TYPE(MPI_INTEGER1, int8)              \
  TYPE(MPI_INTEGER2, int16)             \
  TYPE(MPI_INTEGER4, int32)             \
  TYPE(MPI_INTEGER8, int64)             \
  TYPE(MPI_REAL, float32)               \
  TYPE(MPI_REAL4, float32)              \
  TYPE(MPI_REAL8, float64)              \
  TYPE(MPI_DOUBLE_PRECISION, float64)   \
  TYPE(MPI_COMPLEX, complex64)          \
  TYPE(MPI_COMPLEX8, complex64)         \
  TYPE(MPI_COMPLEX16, complex128)       \
  TYPE(MPI_DOUBLE_COMPLEX, complex128)  \
  TYPE(MPI_2INTEGER, two_int)

namespace collsim {

struct MpiTypeName {
  std::string_view name;
  Primitive primitive;
  bool is_fortran = false;

  /// The standard gives MPI's own integers and Fortran's no logical ops.
  constexpr bool takes_logical_ops() const {
    return !is_fortran && name != "MPI_AINT" && name != "MPI_OFFSET" && name != "MPI_COUNT";
  }
};

#define COLLSIM_NAME_OF(name, primitive) MpiTypeName{#name, Primitive::primitive},
#define COLLSIM_FORTRAN_NAME_OF(name, primitive) MpiTypeName{#name, Primitive::primitive, true},
inline constexpr std::array mpi_type_names{COLLSIM_MPI_TYPES(COLLSIM_NAME_OF)
                                               COLLSIM_MPI_FORTRAN_TYPES(COLLSIM_FORTRAN_NAME_OF)};
#undef COLLSIM_FORTRAN_NAME_OF
#undef COLLSIM_NAME_OF

/// The entry called `name`, or with no name the usual one. Null if `primitive` has no such name.
/// MPI has no 16-bit floats, so they travel as integers.
constexpr const MpiTypeName* find_mpi_type(Primitive primitive, std::string_view name = {}) {
  if (primitive == Primitive::float16 || primitive == Primitive::bfloat16) {
    primitive = Primitive::uint16;
  }
  for (const MpiTypeName& type : mpi_type_names) {
    if (type.primitive == primitive && (name.empty() || type.name == name)) return &type;
  }
  return nullptr;
}

}  // namespace collsim
