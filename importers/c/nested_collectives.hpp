#pragma once

#include <functional>

#include "collsim/importers/c/rank_runtime.hpp"

namespace collsim::importers {

/// The collectives that a C algorithm calls. They are built on its own point-to-point messages,
/// since they must also carry host data, such as counts, with any predefined op.
class NestedCollectives {
 public:
  /// The block for each rank. It is called only where MPI says that the buffer is significant.
  using BlockFunction = std::function<TypedBuffer(Rank)>;
  /// Nothing stands for MPI_IN_PLACE.
  using OwnBlock = std::optional<TypedBuffer>;

  NestedCollectives(RankRuntime& rank, MPI_Comm comm);

  void run_barrier();
  void run_bcast(const TypedBuffer& buffer, Rank root);
  /// A gather if the root receives, and a scatter if it sends.
  void run_rooted(Direction root_direction, const OwnBlock& own, const BlockFunction& get_block,
                  Rank root);
  /// `first_block` is followed by the other ranks' blocks.
  void run_allgather(const OwnBlock& own, const TypedBuffer& first_block);
  void run_allgatherv(const OwnBlock& own, const BlockFunction& get_block);
  /// `get_input` is empty for MPI_IN_PLACE.
  void run_alltoall(const BlockFunction& get_input, const BlockFunction& get_output);
  void run_reduce(const TypedBuffer& input, Address output, MPI_Op op, Rank root);
  void run_allreduce(const TypedBuffer& input, Address output, MPI_Op op);
  /// `first_input` has the address and type of the input.
  void run_reduce_scatter(const TypedBuffer& first_input, Address output,
                          std::span<const int> counts, MPI_Op op);
  void run_scan(const TypedBuffer& input, Address output, MPI_Op op, bool is_exclusive);

 private:
  PointToPointRequest* start_transfer(Direction direction, const TypedBuffer& buffer, Rank peer);
  void transfer(Direction direction, const TypedBuffer& buffer, Rank peer);
  void exchange(const TypedBuffer& data, Rank destination, const TypedBuffer& into, Rank source);
  void copy_block(const TypedBuffer& from, const TypedBuffer& to);
  void reduce_block(const TypedBuffer& in, const TypedBuffer& inout, MPI_Op op);
  TypedBuffer allocate_like(const TypedBuffer& buffer);
  void free_buffer(const TypedBuffer& buffer);
  void check_root(Rank root) const;
  Rank shift_rank(Rank rank, int distance) const {
    return ((rank + distance) % size_ + size_) % size_;
  }

  RankRuntime& runtime_;
  Communicator communicator_;
  Rank rank_;
  int size_;
};

}  // namespace collsim::importers
