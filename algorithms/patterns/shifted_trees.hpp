#pragma once

#include <bit>

#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/core/declaration.hpp"

namespace collsim::algorithms {

/// Every block goes down a binomial tree of its own, longest hop first, and the trees are shifts of
/// one another. So in a step all ranks send the same distance, and the most data goes the shortest
/// way. This is the schedule of Sparbit and of PAT.
class ShiftedTrees {
 public:
  /// A rank sends `distance` ahead. From as far behind it gets the blocks of the ranks `first`,
  /// `first + stride` and so on behind it.
  struct Step {
    int distance = 0;
    int first = 0;
    int stride = 0;
  };

  /// No step carries more than `max_blocks`. Past that, the subtrees are walked an edge at a time.
  ShiftedTrees(int ranks, Count max_blocks)
      : ranks_{ranks},
        span_{static_cast<int>(std::bit_ceil(static_cast<unsigned>(ranks)))},
        doublings_{std::countr_zero(
            std::bit_floor(static_cast<unsigned>(std::clamp<Count>(max_blocks, 1, span_))))} {}

  /// With as many of `blocks`, at their mean size, as fit in `capacity`.
  static ShiftedTrees within(Bytes capacity, const Blocks& blocks) {
    const Count block = std::max<Count>(blocks.whole().bytes().value / blocks.count(), 1);
    return {blocks.count(), capacity.value / block};
  }
  static constexpr Parameter buffer{"buffer", Parameter::Kind::size, kibibytes(512).value, 0,
                                    gibibytes(1024).value};

  int steps() const { return doublings_ + std::min(subtree(), ranks_) - 1; }
  /// The subtrees' ranks are reached in rising order.
  Step operator[](int step) const {
    if (step < doublings_) return {span_ >> (step + 1), span_ >> (step + 1), span_ >> step};
    return edge_to(step - doublings_ + 1);
  }

  /// The same steps, but the subtrees are walked depth first, by the longest edge first.
  Step far_first(int step) const {
    if (step < doublings_) return (*this)[step];
    int child = 0;
    for (int hop = subtree() / 2, left = step - doublings_ + 1; left > 0; hop /= 2) {
      const int behind_hop = std::clamp(ranks_ - child - hop, 0, hop);
      if (left <= behind_hop) child += hop;
      left -= left <= behind_hop ? 1 : behind_hop;
    }
    return edge_to(child);
  }

 private:
  int subtree() const { return span_ >> doublings_; }
  Step edge_to(int child) const { return {child & -child, child, subtree()}; }

  int ranks_;
  int span_;
  int doublings_;
};

/// The blocks of the ranks that are `first`, `first + stride` and so on behind this one.
class SpacedBlocks {
 public:
  /// The blocks in whose trees this rank is the upper end of a step's edge, or the lower end.
  static SpacedBlocks upstream(const Comm& comm, const Blocks& blocks, ShiftedTrees::Step step) {
    return {comm, blocks, step, step.first - step.distance};
  }
  static SpacedBlocks downstream(const Comm& comm, const Blocks& blocks, ShiftedTrees::Step step) {
    return {comm, blocks, step, step.first};
  }

  int count() const { return count_; }
  Slice operator[](int index) const { return blocks_[ring_.behind(first_ + index * stride_)]; }
  /// Equal blocks are evenly spaced until they wrap around at rank 0.
  int get_progression_length(int index) const {
    if (!blocks_.are_equal()) return 1;
    return std::min(count_ - index, ring_.behind(first_ + index * stride_) / stride_ + 1);
  }

  Count length() const {
    if (blocks_.are_equal()) return count_ * blocks_[0].length;
    Count length = 0;
    for (int index = 0; index < count_; ++index) length += (*this)[index].length;
    return length;
  }

 private:
  SpacedBlocks(const Comm& comm, const Blocks& blocks, ShiftedTrees::Step step, int first)
      : blocks_{blocks},
        ring_{comm},
        first_{first},
        stride_{step.stride},
        count_{(comm.size() - 1 - step.first) / step.stride + 1} {}

  Blocks blocks_;
  Ring ring_;
  int first_;
  int stride_;
  int count_;
};

}  // namespace collsim::algorithms
