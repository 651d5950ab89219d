#pragma once

#include <algorithm>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim::importers {

/// A set of offsets, as sorted intervals that neither overlap nor touch.
class IntervalSet {
 public:
  bool is_empty() const { return intervals_.empty(); }

  bool intersects(Count begin, Count end) const {
    const auto interval = std::ranges::upper_bound(intervals_, begin, {}, &Interval::end);
    return interval != intervals_.end() && interval->begin < end;
  }

  /// Calls `visit(begin, end, is_member)` for consecutive parts of the range.
  template <class Visitor>
  void partition(Count begin, Count end, Visitor visit) const {
    auto interval = std::ranges::upper_bound(intervals_, begin, {}, &Interval::end);
    for (; interval != intervals_.end() && interval->begin < end; ++interval) {
      if (begin < interval->begin) visit(begin, interval->begin, false);
      visit(std::max(begin, interval->begin), std::min(end, interval->end), true);
      begin = interval->end;
    }
    if (begin < end) visit(begin, end, false);
  }

  void insert(Count begin, Count end) {
    if (begin >= last_inserted_.begin && end <= last_inserted_.end) return;
    const auto first = std::ranges::lower_bound(intervals_, begin, {}, &Interval::end);
    auto last = first;
    while (last != intervals_.end() && last->begin <= end) ++last;
    if (first == last) {
      last_inserted_ = *intervals_.insert(first, {begin, end});
      return;
    }
    last_inserted_ = *first = {std::min(begin, first->begin), std::max(end, std::prev(last)->end)};
    intervals_.erase(std::next(first), last);
  }

  void erase(Count begin, Count end) {
    const auto first = std::ranges::upper_bound(intervals_, begin, {}, &Interval::end);
    auto last = first;
    while (last != intervals_.end() && last->begin < end) ++last;
    if (first == last) return;
    last_inserted_ = {};
    const Interval before{first->begin, begin};
    const Interval after{end, std::prev(last)->end};
    auto position = intervals_.erase(first, last);
    if (after.begin < after.end) position = intervals_.insert(position, after);
    if (before.begin < before.end) intervals_.insert(position, before);
  }

 private:
  struct Interval {
    Count begin;
    Count end;
  };

  Interval last_inserted_{};  ///< After merging. It saves most insertions a cache miss.
  std::vector<Interval> intervals_;
};

}  // namespace collsim::importers
