// MPI's collectives, for the running rank.

#include "collsim/importers/c/nested_collectives.hpp"

namespace collsim::importers {
namespace {

using BlockFunction = NestedCollectives::BlockFunction;

NestedCollectives::OwnBlock get_own_block(RankRuntime& rank, const void* address, int count,
                                          MPI_Datatype type) {
  if (address == MPI_IN_PLACE) return std::nullopt;
  return rank.get_handles().get_buffer(address, count, type);
}

BlockFunction list_equal_blocks(RankRuntime& rank, const void* address, int count,
                                MPI_Datatype type) {
  if (address == MPI_IN_PLACE) return {};
  return [=, &rank](Rank peer) {
    return rank.get_handles().get_buffer(address, count, type).get_part(Count{peer} * count, count);
  };
}

BlockFunction list_blocks(RankRuntime& rank, const void* address, const int* counts,
                          const int* displacements, MPI_Datatype type) {
  if (address == MPI_IN_PLACE) return {};
  return [=, &rank](Rank peer) {
    const int count = rank.read_value(counts + peer);
    return rank.get_handles()
        .get_buffer(address, count, type)
        .get_part(rank.read_value(displacements + peer), count);
  };
}

BlockFunction list_typed_blocks(RankRuntime& rank, const void* address, const int* counts,
                                const int* displacements, const MPI_Datatype* types) {
  if (address == MPI_IN_PLACE) return {};
  return [=, &rank](Rank peer) {
    const int count = rank.read_value(counts + peer);
    return rank.get_handles().get_buffer(
        to_pointer(from_pointer(address) + rank.read_value(displacements + peer)), count,
        count == 0 ? MPI_BYTE : rank.read_value(types + peer));
  };
}

TypedBuffer get_operand(RankRuntime& rank, const void* input, const void* output, int count,
                        MPI_Datatype type) {
  return rank.get_handles().get_buffer(input == MPI_IN_PLACE ? output : input, count, type);
}

}  // namespace
}  // namespace collsim::importers

using collsim::Direction;
using collsim::importers::from_pointer;
using collsim::importers::NestedCollectives;

COLLSIM_DEFINE_MPI(Barrier)(MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_barrier());
}

COLLSIM_DEFINE_MPI(Bcast)(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_bcast(
      rank.get_handles().get_buffer(buffer, count, type), root));
}

COLLSIM_DEFINE_MPI(Gather)
(const void* input, int input_count, MPI_Datatype input_type, void* output, int output_count,
 MPI_Datatype output_type, int root, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_rooted(
      Direction::receive, get_own_block(rank, input, input_count, input_type),
      list_equal_blocks(rank, output, output_count, output_type), root));
}

COLLSIM_DEFINE_MPI(Gatherv)
(const void* input, int input_count, MPI_Datatype input_type, void* output, const int* counts,
 const int* displacements, MPI_Datatype output_type, int root, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_rooted(
      Direction::receive, get_own_block(rank, input, input_count, input_type),
      list_blocks(rank, output, counts, displacements, output_type), root));
}

COLLSIM_DEFINE_MPI(Scatter)
(const void* input, int input_count, MPI_Datatype input_type, void* output, int output_count,
 MPI_Datatype output_type, int root, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_rooted(
      Direction::send, get_own_block(rank, output, output_count, output_type),
      list_equal_blocks(rank, input, input_count, input_type), root));
}

COLLSIM_DEFINE_MPI(Scatterv)
(const void* input, const int* counts, const int* displacements, MPI_Datatype input_type,
 void* output, int output_count, MPI_Datatype output_type, int root, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_rooted(
      Direction::send, get_own_block(rank, output, output_count, output_type),
      list_blocks(rank, input, counts, displacements, input_type), root));
}

COLLSIM_DEFINE_MPI(Allgather)
(const void* input, int input_count, MPI_Datatype input_type, void* output, int output_count,
 MPI_Datatype output_type, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_allgather(
      get_own_block(rank, input, input_count, input_type),
      rank.get_handles().get_buffer(output, output_count, output_type)));
}

COLLSIM_DEFINE_MPI(Allgatherv)
(const void* input, int input_count, MPI_Datatype input_type, void* output, const int* counts,
 const int* displacements, MPI_Datatype output_type, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_allgatherv(
      get_own_block(rank, input, input_count, input_type),
      list_blocks(rank, output, counts, displacements, output_type)));
}

COLLSIM_DEFINE_MPI(Alltoall)
(const void* input, int input_count, MPI_Datatype input_type, void* output, int output_count,
 MPI_Datatype output_type, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_alltoall(
      list_equal_blocks(rank, input, input_count, input_type),
      list_equal_blocks(rank, output, output_count, output_type)));
}

COLLSIM_DEFINE_MPI(Alltoallv)
(const void* input, const int* input_counts, const int* input_displacements,
 MPI_Datatype input_type, void* output, const int* output_counts, const int* output_displacements,
 MPI_Datatype output_type, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_alltoall(
      list_blocks(rank, input, input_counts, input_displacements, input_type),
      list_blocks(rank, output, output_counts, output_displacements, output_type)));
}

COLLSIM_DEFINE_MPI(Alltoallw)
(const void* input, const int* input_counts, const int* input_displacements,
 const MPI_Datatype* input_types, void* output, const int* output_counts,
 const int* output_displacements, const MPI_Datatype* output_types, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_alltoall(
      list_typed_blocks(rank, input, input_counts, input_displacements, input_types),
      list_typed_blocks(rank, output, output_counts, output_displacements, output_types)));
}

COLLSIM_DEFINE_MPI(Reduce)
(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op, int root,
 MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_reduce(
      get_operand(rank, input, output, count, type), from_pointer(output), op, root));
}

COLLSIM_DEFINE_MPI(Allreduce)
(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_allreduce(
      get_operand(rank, input, output, count, type), from_pointer(output), op));
}

COLLSIM_DEFINE_MPI(Reduce_scatter)
(const void* input, void* output, const int* counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_reduce_scatter(
      get_operand(rank, input, output, 0, type), from_pointer(output),
      rank.read_array(counts, rank.get_handles().get_comm(comm).group.size), op));
}

COLLSIM_DEFINE_MPI(Reduce_scatter_block)
(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_reduce_scatter(
      get_operand(rank, input, output, count, type), from_pointer(output),
      std::vector<int>(rank.get_handles().get_comm(comm).group.size, count), op));
}

COLLSIM_DEFINE_MPI(Scan)
(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_scan(
      get_operand(rank, input, output, count, type), from_pointer(output), op, false));
}

COLLSIM_DEFINE_MPI(Exscan)
(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  COLLSIM_SERVE(NestedCollectives{rank, comm}.run_scan(
      get_operand(rank, input, output, count, type), from_pointer(output), op, true));
}
