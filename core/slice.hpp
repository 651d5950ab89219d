#pragma once

#include <algorithm>
#include <cstdint>
#include <source_location>

#include "collsim/support/units.hpp"

namespace collsim {

/// One of a rank's buffers in one call. Scratch buffers are numbered on from `first_scratch`.
/// `zeros` has no memory and no end: it is only ever the source of the copy that `Comm::clear`
/// makes.
enum class BufferId : std::int32_t { zeros = -1, input, output, first_scratch };

/// A range of a buffer, counted in elements for a reduction and in bytes otherwise.
/// An algorithm passes slices around and never sees what they hold.
struct Slice {
  BufferId buffer = BufferId::output;
  std::int32_t unit = 1;  ///< The bytes in one element.
  Count offset = 0;
  Count length = 0;

  constexpr Slice part(Count start, Count count) const {
    return {buffer, unit, offset + start, count};
  }
  constexpr Slice first(Count count) const { return part(0, count); }
  constexpr Slice after(Count count) const { return part(count, length - count); }

  constexpr Count end() const { return offset + length; }
  constexpr bool empty() const { return length == 0; }
  constexpr Bytes bytes() const { return Bytes{length * unit}; }
  constexpr Count byte_offset() const { return offset * unit; }
  constexpr Count byte_end() const { return end() * unit; }
  constexpr bool overlaps(const Slice& other) const {
    return buffer == other.buffer &&
           std::max(byte_offset(), other.byte_offset()) < std::min(byte_end(), other.byte_end());
  }
  constexpr bool operator==(const Slice&) const = default;
};

/// The number of a block, which remembers the line that asks for it in case there is no such block.
struct BlockIndex {
  // NOLINTNEXTLINE(google-explicit-constructor): a subscript can have no default argument.
  constexpr BlockIndex(int index, std::source_location caller = std::source_location::current())
      : value{index}, where{caller} {}

  int value;
  std::source_location where;
};

/// A slice cut into consecutive blocks, as a rule one per rank.
class Blocks {
 public:
  constexpr Blocks() = default;

  /// `count` blocks as even as can be, the longer ones first.
  constexpr Blocks(Slice whole, int count)
      : whole_{whole},
        shortest_{whole.length / count},
        longer_{static_cast<int>(whole.length % count)},
        count_{count} {}

  /// `starts` has `count + 1` entries, from 0 to the slice's length, and must outlive the blocks.
  constexpr Blocks(Slice whole, int count, const Count* starts)
      : whole_{whole}, starts_{starts}, count_{count} {}

  constexpr Slice whole() const { return whole_; }
  constexpr int count() const { return count_; }
  /// Whether they are known to be of one length without looking at each.
  constexpr bool are_equal() const { return starts_ == nullptr && longer_ == 0; }

  /// Where a block starts, from the start of the whole. `start(count())` is the end.
  constexpr Count start(BlockIndex block) const {
    const int index = block.value;
    if (index < 0 || index > count_) [[unlikely]]
      throw_no_such_block(block, count_);
    return starts_ != nullptr ? starts_[index] : index * shortest_ + std::min(index, longer_);
  }

  /// The blocks from `first` up to, and without, `last`.
  constexpr Slice range(BlockIndex first, BlockIndex last) const {
    const Count begin = start(first);
    return whole_.part(begin, start(last) - begin);
  }
  constexpr Slice operator[](BlockIndex block) const {
    return range(block, {block.value + 1, block.where});
  }

  /// The same cuts in another slice of the same length.
  constexpr Blocks over(Slice other) const {
    Blocks moved = *this;
    moved.whole_ = other;
    return moved;
  }

 private:
  [[noreturn]] static void throw_no_such_block(BlockIndex block, int count);

  Slice whole_;
  const Count* starts_ = nullptr;
  Count shortest_ = 0;
  int longer_ = 0;
  int count_ = 0;
};

/// A slice cut into the segments of a pipeline: whole elements, at least one in each, the last
/// segment maybe short. A size of zero leaves it whole. An empty slice has no segments.
class Segments {
 public:
  constexpr Segments(Slice whole, Bytes size)
      : whole_{whole},
        length_{std::max<Count>(size.value > 0 ? size.value / whole.unit : whole.length, 1)} {}

  constexpr Count count() const { return whole_.empty() ? 0 : (whole_.length - 1) / length_ + 1; }
  constexpr Slice operator[](Count index) const {
    return whole_.part(index * length_, std::min(length_, whole_.length - index * length_));
  }

 private:
  Slice whole_;
  Count length_;
};

}  // namespace collsim
