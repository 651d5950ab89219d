#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collsim/verify/strided/strided_range.hpp"

namespace collsim::verify {

/// What a strided range of a buffer holds: the bytes of a term or of a snapshot, at the offsets
/// that `source` gives.
struct StridedRegion {
  AffineMap source;
  std::uint32_t id = 0;
  bool is_snapshot = false;
};

/// Disjoint regions, the most recently written last.
using RegionMap = std::vector<StridedRegion>;

/// Reads and writes RegionMaps. It holds only scratch memory.
class RegionEditor {
 public:
  /// Appends to `result` what `regions` hold in the range of `query`, moved to the positions that
  /// `query` gives. False if some of it was never written.
  bool read(std::span<const StridedRegion> regions, const AffineMap& query, RegionMap& result);

  /// Replaces what `regions` hold in `range` by `contents`, which must cover exactly that.
  void write(RegionMap& regions, StridedRange range, std::span<const StridedRegion> contents);

 private:
  std::vector<StridedRange> inside_;
  std::vector<StridedRange> outside_;
  RegionMap remainders_;
};

}  // namespace collsim::verify
