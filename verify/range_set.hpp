#pragma once

#include <algorithm>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim::verify {

/// A set of integers that is small when they come in few ranges.
class RangeSet {
 public:
  struct Range {
    Count begin;
    Count end;
  };

  void add(Range range) {
    const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
    const auto last = std::ranges::upper_bound(first, ranges_.end(), range.end, {}, &Range::begin);
    if (first == last) {
      ranges_.insert(first, range);
      return;
    }
    *first = {std::min(range.begin, first->begin), std::max(range.end, (last - 1)->end)};
    ranges_.erase(first + 1, last);
  }

  void add(const RangeSet& other) {
    for (const Range range : other.ranges_) add(range);
  }

  bool intersects(Range range) const {
    const auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
    return next != ranges_.end() && next->begin < range.end;
  }

  bool contains(Range range) const { return first_missing(range.begin) >= range.end; }

  /// The lowest number from `start` on that is not in the set.
  Count first_missing(Count start) const {
    const auto next = std::ranges::upper_bound(ranges_, start, {}, &Range::end);
    return next != ranges_.end() && next->begin <= start ? next->end : start;
  }

 private:
  std::vector<Range> ranges_;
};

}  // namespace collsim::verify
