// MPI's functions on datatypes and ops, for the running rank.

#include "collsim/importers/c/rank_runtime.hpp"

namespace collsim::importers {
namespace {

template <class Value>
std::vector<Count> read_counts(RankRuntime& rank, const Value* values, int count) {
  const std::span<const Value> array = rank.read_array(values, count);
  return {array.begin(), array.end()};
}

Datatype get_datatype(RankRuntime& rank, MPI_Datatype handle) {
  return rank.get_handles().get_type(handle);
}

void write_new_type(RankRuntime& rank, MPI_Datatype* handle, const Datatype& type) {
  rank.write_value(handle, rank.get_handles().create_type(type));
}

void write_size(RankRuntime& rank, int* result, Count size) {
  rank.write_value(result, std::in_range<int>(size) ? static_cast<int>(size) : MPI_UNDEFINED);
}

}  // namespace
}  // namespace collsim::importers

using collsim::Bytes;
using collsim::Count;
using collsim::Datatype;

COLLSIM_DEFINE_MPI(Type_size)(MPI_Datatype type, int* size) {
  COLLSIM_SERVE(write_size(rank, size, get_datatype(rank, type).size().value));
}

COLLSIM_DEFINE_MPI(Type_size_x)(MPI_Datatype type, MPI_Count* size) {
  COLLSIM_SERVE(rank.write_value<MPI_Count>(size, get_datatype(rank, type).size().value));
}

COLLSIM_DEFINE_MPI(Pack_size)(int count, MPI_Datatype type, MPI_Comm /*comm*/, int* size) {
  COLLSIM_SERVE(
      write_size(rank, size, rank.get_handles().get_buffer(nullptr, count, type).get_size()));
}

COLLSIM_DEFINE_MPI(Type_get_extent)(MPI_Datatype handle, MPI_Aint* lower_bound, MPI_Aint* extent) {
  COLLSIM_SERVE({
    const Datatype type = get_datatype(rank, handle);
    rank.write_value(lower_bound, type.lower_bound().value);
    rank.write_value(extent, type.extent().value);
  });
}

COLLSIM_DEFINE_MPI(Type_get_true_extent)
(MPI_Datatype handle, MPI_Aint* lower_bound, MPI_Aint* extent) {
  COLLSIM_SERVE({
    const Datatype type = get_datatype(rank, handle);
    rank.write_value(lower_bound, type.true_lower_bound().value);
    rank.write_value(extent, type.true_extent().value);
  });
}

COLLSIM_DEFINE_MPI(Type_get_extent_x)
(MPI_Datatype handle, MPI_Count* lower_bound, MPI_Count* extent) {
  COLLSIM_SERVE({
    const Datatype type = get_datatype(rank, handle);
    rank.write_value<MPI_Count>(lower_bound, type.lower_bound().value);
    rank.write_value<MPI_Count>(extent, type.extent().value);
  });
}

COLLSIM_DEFINE_MPI(Type_get_true_extent_x)
(MPI_Datatype handle, MPI_Count* lower_bound, MPI_Count* extent) {
  COLLSIM_SERVE({
    const Datatype type = get_datatype(rank, handle);
    rank.write_value<MPI_Count>(lower_bound, type.true_lower_bound().value);
    rank.write_value<MPI_Count>(extent, type.true_extent().value);
  });
}

COLLSIM_DEFINE_MPI(Type_contiguous)(int count, MPI_Datatype type, MPI_Datatype* result) {
  COLLSIM_SERVE(
      write_new_type(rank, result, Datatype::contiguous(count, get_datatype(rank, type))));
}

COLLSIM_DEFINE_MPI(Type_vector)
(int count, int block_length, int stride, MPI_Datatype type, MPI_Datatype* result) {
  COLLSIM_SERVE(write_new_type(
      rank, result, Datatype::vector(count, block_length, stride, get_datatype(rank, type))));
}

COLLSIM_DEFINE_MPI(Type_create_hvector)
(int count, int block_length, MPI_Aint stride, MPI_Datatype type, MPI_Datatype* result) {
  COLLSIM_SERVE(write_new_type(
      rank, result,
      Datatype::hvector(count, block_length, Bytes{stride}, get_datatype(rank, type))));
}

COLLSIM_DEFINE_MPI(Type_indexed)
(int count, const int* block_lengths, const int* displacements, MPI_Datatype type,
 MPI_Datatype* result) {
  COLLSIM_SERVE(write_new_type(
      rank, result,
      Datatype::indexed(read_counts(rank, block_lengths, count),
                        read_counts(rank, displacements, count), get_datatype(rank, type))));
}

COLLSIM_DEFINE_MPI(Type_create_indexed_block)
(int count, int block_length, const int* displacements, MPI_Datatype type, MPI_Datatype* result) {
  COLLSIM_SERVE({
    const std::vector<Count> offsets = read_counts(rank, displacements, count);
    write_new_type(rank, result,
                   Datatype::indexed(std::vector<Count>(count, block_length), offsets,
                                     get_datatype(rank, type)));
  });
}

COLLSIM_DEFINE_MPI(Type_create_hindexed)
(int count, const int* block_lengths, const MPI_Aint* displacements, MPI_Datatype type,
 MPI_Datatype* result) {
  COLLSIM_SERVE({
    const std::vector<Count> offsets = read_counts(rank, displacements, count);
    write_new_type(rank, result,
                   Datatype::structure(read_counts(rank, block_lengths, count), offsets,
                                       std::vector(count, get_datatype(rank, type))));
  });
}

COLLSIM_DEFINE_MPI(Type_create_hindexed_block)
(int count, int block_length, const MPI_Aint* displacements, MPI_Datatype type,
 MPI_Datatype* result) {
  COLLSIM_SERVE({
    const std::vector<Count> offsets = read_counts(rank, displacements, count);
    write_new_type(rank, result,
                   Datatype::structure(std::vector<Count>(count, block_length), offsets,
                                       std::vector(count, get_datatype(rank, type))));
  });
}

COLLSIM_DEFINE_MPI(Type_create_subarray)
(int dimension_count, const int* sizes, const int* subsizes, const int* starts, int order,
 MPI_Datatype element_type, MPI_Datatype* result) {
  COLLSIM_SERVE({
    Datatype type = get_datatype(rank, element_type);
    for (int step = 0; step < dimension_count; ++step) {
      const int dimension = order == MPI_ORDER_C ? dimension_count - 1 - step : step;
      const Datatype row = Datatype::contiguous(rank.read_value(sizes + dimension), type);
      type = Datatype::resized(Datatype::indexed({rank.read_value(subsizes + dimension)},
                                                 {rank.read_value(starts + dimension)}, type),
                               Bytes{0}, row.extent());
    }
    write_new_type(rank, result, type);
  });
}

COLLSIM_DEFINE_MPI(Type_create_struct)
(int count, const int* block_lengths, const MPI_Aint* displacements, const MPI_Datatype* handles,
 MPI_Datatype* result) {
  COLLSIM_SERVE({
    std::vector<Datatype> types(rank.read_array(handles, count).size());
    for (int i = 0; i < count; ++i) types[i] = get_datatype(rank, handles[i]);
    write_new_type(rank, result,
                   Datatype::structure(read_counts(rank, block_lengths, count),
                                       read_counts(rank, displacements, count), types));
  });
}

COLLSIM_DEFINE_MPI(Type_create_resized)
(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent, MPI_Datatype* result) {
  COLLSIM_SERVE(write_new_type(
      rank, result,
      Datatype::resized(get_datatype(rank, type), Bytes{lower_bound}, Bytes{extent})));
}

COLLSIM_DEFINE_MPI(Type_dup)(MPI_Datatype type, MPI_Datatype* result) {
  COLLSIM_SERVE({
    write_new_type(rank, result, get_datatype(rank, type));
    rank.get_handles().commit_type(*result);
  });
}

COLLSIM_DEFINE_MPI(Type_commit)(MPI_Datatype* type) {
  COLLSIM_SERVE(rank.get_handles().commit_type(rank.read_value(type)));
}

COLLSIM_DEFINE_MPI(Type_free)(MPI_Datatype* type) {
  COLLSIM_SERVE({
    rank.get_handles().free_type(rank.read_value(type));
    rank.write_value(type, MPI_DATATYPE_NULL);
  });
}

COLLSIM_DEFINE_MPI(Get_address)(const void* location, MPI_Aint* address) {
  COLLSIM_SERVE(rank.write_value(address, collsim::importers::from_pointer(location)));
}

COLLSIM_DEFINE_MPI(Op_commutative)(MPI_Op op, int* is_commutative) {
  COLLSIM_SERVE(rank.write_value(is_commutative, rank.get_handles().is_commutative(op) ? 1 : 0));
}
