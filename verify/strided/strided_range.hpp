#pragma once

#include <vector>

#include "collsim/support/units.hpp"

namespace collsim::verify {

/// `count` runs of `run` bytes, which start `stride` apart. The stride is at least the run.
struct StridedRange {
  Count start = 0;
  Count run = 0;
  Count stride = 0;
  Count count = 1;

  static StridedRange make_contiguous(Count begin, Count end) {
    return {begin, end - begin, end - begin};
  }

  Count end() const { return start + (count - 1) * stride + run; }
  Count size() const { return run * count; }
  bool has_hull_overlap(const StridedRange& other) const {
    return start < other.end() && other.start < end();
  }
};

/// Partitions `range` into what is inside `mask` and what is not, and appends the parts to each
/// list that is not null. A function that is affine over the runs of `range` is so over each part,
/// and one that is affine over `mask` is so over each part inside.
void split_range(const StridedRange& range, const StridedRange& mask,
                 std::vector<StridedRange>* inside, std::vector<StridedRange>* outside);

/// Maps byte `j` of run `i` of a range to `offset + i * offset_stride + j`.
struct AffineMap {
  StridedRange range;
  Count offset = 0;
  Count offset_stride = 0;

  Count map(Count position) const {
    const Count distance = position - range.start;
    if (distance < range.run) return offset + distance;
    return offset + distance / range.stride * offset_stride + distance % range.stride;
  }
  /// `part` must come from `split_range`.
  AffineMap restrict_to(const StridedRange& part) const {
    const Count first = map(part.start);
    return {part, first, part.count == 1 ? part.stride : map(part.start + part.stride) - first};
  }
  /// Whether it adds one constant to every position.
  bool is_translation() const { return range.count == 1 || offset_stride == range.stride; }
};

/// The map that takes `positions(x)` to `values(x)`. Both have one range, and the runs that
/// `positions` gives do not overlap.
AffineMap compose_with_inverse(const AffineMap& values, const AffineMap& positions);

}  // namespace collsim::verify
