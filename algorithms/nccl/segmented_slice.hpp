#pragma once

#include <algorithm>

#include "collsim/core/slice.hpp"

namespace collsim::algorithms::nccl {

/// A slice cut into the segments of a Pipeline, or one GPU's part of each segment.
class SegmentedSlice {
 public:
  /// Bounds the messages of a simulation. Beyond it the segments grow.
  static constexpr int max_count = 128;

  SegmentedSlice() = default;
  /// The first segment is half as long as the others, so that two in flight end at different
  /// times and each hides the other's latency. A `segment_size` of zero leaves the slice whole.
  SegmentedSlice(Slice whole, Bytes segment_size)
      : blocks_{whole, static_cast<int>(std::clamp<Count>(Segments{whole, segment_size}.count(), 1,
                                                          max_count))} {}
  /// Each block is a segment, and belongs wholly to the GPU of its index.
  explicit SegmentedSlice(const Blocks& blocks) : blocks_{blocks}, has_rank_blocks_{true} {}

  int get_count() const { return blocks_.count(); }
  Slice get_whole() const { return blocks_.whole(); }

  /// The same segments of another slice of the same length.
  SegmentedSlice apply_to(Slice other) const {
    SegmentedSlice moved = *this;
    moved.blocks_ = blocks_.over(other);
    return moved;
  }
  /// The part of each segment that GPU `index` of `count` owns.
  SegmentedSlice select_part(int index, int count) const {
    SegmentedSlice part = *this;
    part.part_index_ = index;
    part.part_count_ = count;
    return part;
  }

  Slice operator[](int index) const {
    if (has_rank_blocks_)
      return part_count_ == 1 || index == part_index_ ? blocks_[index] : Slice{};
    const Count start = get_start(index);
    return Blocks{get_whole().part(start, get_start(index + 1) - start), part_count_}[part_index_];
  }

 private:
  Count get_start(int index) const {
    return get_whole().length * std::max(2 * index - 1, 0) / (2 * get_count() - 1);
  }

  Blocks blocks_;
  int part_index_ = 0;
  int part_count_ = 1;
  bool has_rank_blocks_ = false;
};

}  // namespace collsim::algorithms::nccl
