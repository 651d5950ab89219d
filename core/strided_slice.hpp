#pragma once

#include "collsim/core/comm.hpp"

namespace collsim {

/// Evenly spaced slices of one length, which do not overlap. The stride may be negative.
struct StridedSlice {
  Slice first;
  Count stride = 0;  ///< In elements.
  Count count = 1;

  constexpr Slice operator[](Count index) const { return first.part(index * stride, first.length); }
  constexpr Count length() const { return count * first.length; }
  /// The shortest slice that contains them all.
  constexpr Slice get_hull() const {
    const Count span = (count - 1) * stride;
    return span < 0 ? first.part(span, first.length - span) : first.first(first.length + span);
  }
};

/// Takes a strided step as a whole, so that a check costs the same for any number of slices.
/// Both operands have one count and one slice length, and their hulls do not overlap.
/// A method that returns false has done nothing, and the step is then taken slice by slice.
class StridedStepHandler {
 public:
  virtual ~StridedStepHandler() = default;

  virtual bool try_copy(const Comm& comm, const StridedSlice& from, const StridedSlice& to,
                        Location where) = 0;
  virtual bool try_reduce(const Comm& comm, const StridedSlice& sums, const StridedSlice& operands,
                          Location where) = 0;
};

/// `comm.copy(from[i], to[i])` for each `i`. Both have one count and one slice length.
void copy_strided(const Comm& comm, const StridedSlice& from, const StridedSlice& to,
                  Location where);
/// `comm.reduce(sums[i], operands[i], sums[i])` for each `i`, likewise.
void reduce_strided(const Comm& comm, const StridedSlice& sums, const StridedSlice& operands,
                    Location where);

}  // namespace collsim
