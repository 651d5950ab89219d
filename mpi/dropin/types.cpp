#include "collsim/mpi/dropin/types.hpp"

#include <algorithm>

#include "collsim/mpi/native/types.hpp"
#include "collsim/support/error.hpp"

namespace collsim::dropin {
namespace {

/// The arguments of the constructor that made a type.
struct Contents {
  int combiner = MPI_COMBINER_NAMED;
  std::vector<Count> integers;  ///< Addresses and large counts included.
  std::vector<Datatype> types;

  std::vector<Count> list(Count first, Count length) const {
    return {integers.begin() + first, integers.begin() + first + length};
  }
};

/// The indices that a process holds along one dimension of an array.
struct Selected {
  Count dimension = 0;
  std::vector<Count> lengths;
  std::vector<Count> starts;
};

Datatype array_part(std::vector<Selected> dimensions, Count order, Datatype type) {
  if (order == MPI_ORDER_C) std::ranges::reverse(dimensions);
  for (Selected& selected : dimensions) {
    type = Datatype::resized(
        Datatype::indexed(std::move(selected.lengths), std::move(selected.starts), type), Bytes{},
        type.extent() * selected.dimension);
  }
  return type;
}

Datatype subarray(const Contents& made) {
  const Count rank = made.integers[0];
  const auto column = [&](int which, Count i) { return made.integers[1 + which * rank + i]; };
  std::vector<Selected> dimensions(rank);
  for (Count i = 0; i < rank; ++i) dimensions[i] = {column(0, i), {column(1, i)}, {column(2, i)}};
  return array_part(std::move(dimensions), made.integers.back(), made.types[0]);
}

Datatype distributed_array(const Contents& made) {
  const Count rank = made.integers[2];
  const auto column = [&](int which, Count i) { return made.integers[3 + which * rank + i]; };
  std::vector<Selected> dimensions;
  Count processes_within = made.integers[0];
  for (Count i = 0; i < rank; ++i) {
    const Count size = column(0, i);
    const Count processes = column(3, i);
    processes_within /= processes;
    const Count position = made.integers[1] / processes_within % processes;
    Count block = column(2, i);
    if (column(1, i) == MPI_DISTRIBUTE_NONE) {
      block = size;
    } else if (block == MPI_DISTRIBUTE_DFLT_DARG) {
      block = column(1, i) == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + processes - 1) / processes;
    }
    Selected& selected = dimensions.emplace_back(Selected{size});
    for (Count start = position * block; start < size; start += processes * block) {
      selected.lengths.push_back(std::min(block, size - start));
      selected.starts.push_back(start);
    }
  }
  return array_part(std::move(dimensions), made.integers.back(), made.types[0]);
}

/// Nothing for a predefined type.
std::optional<Datatype> construct(const Contents& made) {
  const std::vector<Count>& integers = made.integers;
  const Count count = integers.empty() ? 0 : integers[0];
  const auto equal_lengths = [&] { return std::vector<Count>(count, integers[1]); };
  const auto equal_types = [&] { return std::vector<Datatype>(count, made.types[0]); };
  switch (made.combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
      return made.types[0];
    case MPI_COMBINER_CONTIGUOUS:
      return Datatype::contiguous(count, made.types[0]);
    case MPI_COMBINER_VECTOR:
      return Datatype::vector(count, integers[1], integers[2], made.types[0]);
    case MPI_COMBINER_HVECTOR:
      return Datatype::hvector(count, integers[1], Bytes{integers[2]}, made.types[0]);
    case MPI_COMBINER_INDEXED:
      return Datatype::indexed(made.list(1, count), made.list(1 + count, count), made.types[0]);
    case MPI_COMBINER_INDEXED_BLOCK:
      return Datatype::indexed(equal_lengths(), made.list(2, count), made.types[0]);
    case MPI_COMBINER_HINDEXED:
      return Datatype::structure(made.list(1, count), made.list(1 + count, count), equal_types());
    case MPI_COMBINER_HINDEXED_BLOCK:
      return Datatype::structure(equal_lengths(), made.list(2, count), equal_types());
    case MPI_COMBINER_STRUCT:
      return Datatype::structure(made.list(1, count), made.list(1 + count, count), made.types);
    case MPI_COMBINER_SUBARRAY:
      return subarray(made);
    case MPI_COMBINER_DARRAY:
      return distributed_array(made);
    default:
      return std::nullopt;
  }
}

/// From MPI 4.0 only the `_c` functions can decode a type from a large-count constructor.
struct TypeEnvelope {
  explicit TypeEnvelope(MPI_Datatype type) : handle{type} {
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(handle, &integer_count, &address_count, &large_count_count,
                             &type_count, &combiner);
#else
    PMPI_Type_get_envelope(handle, &integer_count, &address_count, &type_count, &combiner);
#endif
  }

  /// Fortran's parameterised types are predefined too, and have no parts.
  bool is_predefined() const {
    return combiner == MPI_COMBINER_NAMED || (type_count == 0 && combiner != MPI_COMBINER_STRUCT);
  }

  /// Returns the constructor's numeric arguments in its own order, and fills `parts`.
  std::vector<Count> get_contents(std::vector<MPI_Datatype>& parts) const {
    std::vector<int> integers(integer_count);
    std::vector<MPI_Aint> addresses(address_count);
    std::vector<MPI_Count> large_counts(large_count_count);
    parts.resize(type_count);
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(handle, integer_count, address_count, large_count_count, type_count,
                             integers.data(), addresses.data(), large_counts.data(), parts.data());
#else
    PMPI_Type_get_contents(handle, integer_count, address_count, type_count, integers.data(),
                           addresses.data(), parts.data());
#endif
    std::vector<Count> arguments(integers.begin(), integers.end());
    int large_count_index = 0;
    if (combiner == MPI_COMBINER_SUBARRAY) large_count_index = 1;
    if (combiner == MPI_COMBINER_DARRAY) large_count_index = 3;
    arguments.insert(arguments.begin() + large_count_index, large_counts.begin(),
                     large_counts.end());
    arguments.insert(arguments.end(), addresses.begin(), addresses.end());
    return arguments;
  }

  using Length = std::conditional_t<MPI_VERSION >= 4, MPI_Count, int>;
  MPI_Datatype handle;
  Length integer_count = 0;
  Length address_count = 0;
  Length large_count_count = 0;
  Length type_count = 0;
  int combiner = MPI_COMBINER_NAMED;
};

Bytes size_of(MPI_Datatype handle) {
  MPI_Count size = 0;
  PMPI_Type_size_x(handle, &size);
  return Bytes{static_cast<Count>(size)};
}

/// Libraries pad in ways of their own, and theirs is what the program has laid its data out by.
Datatype with_bounds_of(MPI_Datatype handle, const Datatype& type) {
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  PMPI_Type_get_extent(handle, &lower_bound, &extent);
  if (type.lower_bound() == Bytes{lower_bound} && type.extent() == Bytes{extent}) return type;
  return Datatype::resized(type, Bytes{lower_bound}, Bytes{extent});
}

/// A predefined type that the dictionary does not list, such as one from MPI_Type_create_f90_real.
Datatype decode_predefined(const TypeEnvelope& envelope) {
  using enum Primitive;
  const Bytes size = size_of(envelope.handle);
  const auto select = [size](std::initializer_list<Primitive> choices, Primitive unit) {
    for (const Primitive choice : choices) {
      if (Datatype{choice}.size() == size) return Datatype{choice};
    }
    return Datatype::contiguous(size.value / Datatype{unit}.size().value, Datatype{unit});
  };
  switch (envelope.combiner) {
    case MPI_COMBINER_F90_INTEGER:
      return select({int8, int16, int32, int64}, byte);
    case MPI_COMBINER_F90_REAL:
      return select({float32, float64}, float32);
    case MPI_COMBINER_F90_COMPLEX:
      return select({complex64, complex128}, float32);
    default:
      return select({}, byte);
  }
}

int forget(MPI_Datatype /*handle*/, int /*keyval*/, void* type, void* /*state*/) {
  delete static_cast<Datatype*>(type);
  return MPI_SUCCESS;
}

}  // namespace

Dictionary::Dictionary() {
  const auto add_sized = [this](std::initializer_list<MPI_Datatype> handles,
                                std::initializer_list<Primitive> choices) {
    for (MPI_Datatype handle : handles) {
      for (const Primitive choice : choices) {
        if (handle != MPI_DATATYPE_NULL && Datatype{choice}.size() == size_of(handle))
          primitives_.emplace_back(handle, choice);
      }
    }
  };
  using enum Primitive;
  // The search is linear, so the commonest come first.
  add_sized({MPI_DOUBLE, MPI_FLOAT}, {float32, float64});
  add_sized({MPI_BYTE}, {byte});
  add_sized({MPI_INT, MPI_LONG, MPI_CHAR, MPI_LONG_LONG, MPI_SHORT, MPI_SIGNED_CHAR, MPI_AINT,
             MPI_OFFSET, MPI_COUNT, MPI_INTEGER},
            {int8, int16, int32, int64});
  add_sized({MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_CHAR, MPI_UNSIGNED_LONG_LONG,
             MPI_UNSIGNED_SHORT},
            {uint8, uint16, uint32, uint64});
  for (const Primitive primitive : all_primitives()) {
    if (primitive != float16 && primitive != bfloat16)
      primitives_.emplace_back(mpi::native_primitive(primitive), primitive);
  }
  add_sized({MPI_DOUBLE_PRECISION, MPI_REAL}, {float32, float64});
  add_sized({MPI_DOUBLE_COMPLEX, MPI_COMPLEX}, {complex64, complex128});
#ifndef SMPI_H
  add_sized({MPI_INTEGER8, MPI_INTEGER4, MPI_INTEGER2, MPI_INTEGER1}, {int8, int16, int32, int64});
  add_sized({MPI_REAL8, MPI_REAL4}, {float32, float64});
  add_sized({MPI_COMPLEX16, MPI_COMPLEX8, MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX},
            {complex64, complex128});
  add_sized({MPI_CXX_BOOL}, {boolean});
  add_sized({MPI_2INTEGER}, {two_int});
  add_library_kernels();
#endif
  for (const PredefinedOp op : all_predefined_ops()) ops_.emplace_back(mpi::native_op(op), op);
  PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &keyval_, nullptr);
}

#ifndef SMPI_H
// The representation of these types is the Fortran compiler's. Their element type only tells the
// check whether a reduction rounds.
void Dictionary::add_library_kernels() {
  const auto add = [this](MPI_Datatype handle, Primitive element,
                          std::initializer_list<PredefinedOp> ops) {
    if (handle == MPI_DATATYPE_NULL || size_of(handle) == Bytes{}) return;
    const Datatype unit{element};
    primitives_.emplace_back(handle,
                             Datatype::contiguous(size_of(handle).value / unit.size().value, unit));
    for (const PredefinedOp op : ops) library_kernels_.emplace_back(op, handle);
  };
  using enum PredefinedOp;
  add(MPI_LOGICAL, Primitive::byte, {land, lor, lxor});
  add(MPI_2REAL, Primitive::byte, {minloc, maxloc});
  add(MPI_2DOUBLE_PRECISION, Primitive::byte, {minloc, maxloc});
#ifdef MPI_REAL16
  add(MPI_REAL16, Primitive::float64, {});
#endif
#ifdef MPI_COMPLEX32
  add(MPI_COMPLEX32, Primitive::float64, {});
#endif
}
#endif

Dictionary::~Dictionary() { PMPI_Type_free_keyval(&keyval_); }

Datatype Dictionary::derived_type_of(MPI_Datatype handle) const {
  const std::lock_guard lock{mutex_};
  Datatype* kept = nullptr;
  int is_kept = 0;
  PMPI_Type_get_attr(handle, keyval_, static_cast<void*>(&kept), &is_kept);
  if (is_kept == 0) {
    kept = new Datatype{decode(handle)};
    PMPI_Type_set_attr(handle, keyval_, kept);
  }
  return *kept;
}

Datatype Dictionary::decode(MPI_Datatype handle) const {
  if (const Datatype* known = primitive_of(handle)) return *known;
  const TypeEnvelope envelope{handle};
  std::optional<Datatype> type;
  if (envelope.is_predefined()) {
    type = decode_predefined(envelope);
  } else {
    std::vector<MPI_Datatype> parts;
    Contents made{envelope.combiner, envelope.get_contents(parts)};
    for (MPI_Datatype& part : parts) {
      made.types.push_back(decode(part));
      if (!TypeEnvelope{part}.is_predefined()) PMPI_Type_free(&part);
    }
    type = construct(made);
  }
  if (!type || type->size() != size_of(handle)) {
    throw CallError{
        "the MPI library describes a datatype in a way that does not add up to its size"};
  }
  return with_bounds_of(handle, *type);
}

}  // namespace collsim::dropin
