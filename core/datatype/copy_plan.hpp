#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim {

/// Something laid down `count` times, `stride` bytes apart, the first at `offset`.
struct Repetition {
  Count offset = 0;
  Count count = 1;
  Count stride = 0;
};

/// Where the bytes of one element lie, in packing order. Adjacent runs are joined and regular ones
/// are kept as loops, so a plan's size follows the type's description and not its counts.
class CopyPlan {
 public:
  void append_run(Count offset, Count length);
  void append(const CopyPlan& inner, Repetition repetition);

  bool is_one_run() const;

  void pack(const std::byte* buffer, Count count, Bytes extent, std::byte* packed) const;
  void unpack(const std::byte* packed, Count count, Bytes extent, std::byte* buffer) const;

 private:
  struct Piece {
    Repetition at;
    Count length = 0;                       ///< Of one repetition, packed.
    std::shared_ptr<const CopyPlan> inner;  ///< Null for a plain run of bytes.

    bool is_one_run() const { return !inner && at.count == 1; }
  };

  void append(Piece piece);

  template <class Cursor>
  void copy(Cursor cursor, Count count) const;
  template <class Cursor>
  static void copy_piece(const Piece& piece, Cursor cursor, Count count);

  std::vector<Piece> pieces_;
  Count size_ = 0;
};

}  // namespace collsim
