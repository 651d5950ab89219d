#pragma once

#include <vector>

#include "collsim/core/datatype/datatype.hpp"

namespace collsim::verify {

/// Where a datatype's bytes lie, worked out from its constructors as the standard defines them.
/// It is the judge of the packing code, and shares nothing with it.
class TypeMap {
 public:
  explicit TypeMap(const Datatype& type);

  /// Calls `visit(offset, length)` for each segment of bytes of `count` elements, in packing order.
  template <class Visitor>
  void for_each_run(Count count, Visitor visit) const {
    if (count == 0) return;
    if (runs_.size() == 1 && runs_[0].length == extent_) {
      visit(runs_[0].offset, count * extent_);
      return;
    }
    for (Count element = 0; element < count; ++element) {
      for (const Run& run : runs_) visit(element * extent_ + run.offset, run.length);
    }
  }

 private:
  struct Run {
    Count offset;
    Count length;
  };

  void add(Count offset, Count length);
  void add(Count displacement, Count count, const TypeMap& element);

  std::vector<Run> runs_;
  Count extent_;
};

}  // namespace collsim::verify
