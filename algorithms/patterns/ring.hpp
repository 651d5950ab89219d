#pragma once

#include "collsim/algorithms/patterns/prefilled_rank.hpp"
#include "collsim/core/comm.hpp"

namespace collsim::algorithms {

/// The ranks of a communicator in a circle, as one of them sees it.
class Ring {
 public:
  explicit Ring(const Comm& comm) : rank_{comm.rank()}, size_{comm.size()} {}

  /// Distances are from 0 to the size.
  Rank ahead(int distance) const { return wrapped(rank_ + distance); }
  Rank behind(int distance) const { return wrapped(rank_ + size_ - distance); }
  Rank next() const { return ahead(1); }
  Rank previous() const { return behind(1); }

 private:
  Rank wrapped(Rank rank) const { return rank >= size_ ? rank - size_ : rank; }

  Rank rank_;
  int size_;
};

/// The ranks of a communicator, numbered on from a root and around.
class RootedRing {
 public:
  RootedRing(const Comm& comm, Rank root)
      : root_{root}, size_{comm.size()}, position_{(comm.rank() + size_ - root) % size_} {}

  int size() const { return size_; }
  int position() const { return position_; }
  /// Nobody, past the last position.
  Rank rank_at(int position) const {
    return position < size_ ? (root_ + position) % size_ : nobody;
  }

 private:
  Rank root_;
  int size_;
  int position_;
};

/// Gives every rank all of `blocks`, of which each starts with its own.
Task ring_allgather(Comm comm, Blocks blocks, PrefilledRank prefilled = {});

/// Leaves in `result` the reduction of this rank's block. The op must commute.
Task ring_reduce_scatter(Comm comm, Blocks input, Slice result);

/// The same for a vector that is cut evenly. With a `segment`, it goes around the ring once for
/// each segment of a block.
Task ring_reduce_scatter(Comm comm, Slice vector, Slice result, Bytes segment = {});

}  // namespace collsim::algorithms
