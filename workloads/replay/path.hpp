#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim::workloads {

using PathCategory = std::uint16_t;

/// The longest chain of dependencies that leads to a point in time, as the time that each category
/// contributes. Paths share their prefixes, and a long one is summed up, so its memory is bounded.
class Path {
 public:
  Seconds get_end() const { return end_; }
  /// Attributes the time from its end until `end`, if any, to `category`.
  void extend(PathCategory category, Seconds end) {
    if (end <= end_) return;
    if (category != last_category_) start_segment(category);
    last_duration_ += end - end_;
    end_ = end;
  }
  void take_if_later(const Path& other) {
    if (other.end_ > end_) *this = other;
  }
  /// By category.
  std::vector<Seconds> compute_totals() const;

 private:
  struct Segment {
    std::shared_ptr<const Segment> previous;
    std::vector<Seconds> earlier_totals;  ///< In place of `previous`.
    Seconds duration;
    PathCategory category = 0;
  };

  void start_segment(PathCategory category);

  /// The last segment is held by value, so that extending it touches no other memory.
  std::shared_ptr<const Segment> previous_;
  Seconds end_;
  Seconds last_duration_;
  PathCategory last_category_ = 0;
  std::uint16_t depth_ = 0;
};

/// What an operation waited for.
struct Cause {
  Path path;
  Seconds ideal_time;  ///< When the wait would have ended on an ideal network.
};

}  // namespace collsim::workloads
