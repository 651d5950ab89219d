#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "collsim/core/call/call.hpp"
#include "collsim/verify/reference/type_map.hpp"

namespace collsim::verify {

/// Remembers the maps of the types that it has seen.
class TypeMaps {
 public:
  const TypeMap& of(const Datatype& type);
  /// Forgets them if they have become many. Call it only when no map is in use.
  void trim();

 private:
  std::deque<std::pair<Datatype, TypeMap>> known_;
};

/// A user's buffer, with guard bytes before it, after it and in its holes.
class GuardedBuffer {
 public:
  struct Block {
    Count displacement;
    Count count;
    const TypeMap* map;
    Datatype type;
  };

  /// Makes room for `size` packed bytes, laid out as `shape` says: in its blocks if it has
  /// displacements, and otherwise in a row.
  void lay_out(const Shape& shape, Bytes size, TypeMaps& maps, std::byte guard);

  /// The address to pass to a call: null if nothing is laid out.
  void* address();
  std::span<const Block> blocks() const { return blocks_; }
  Bytes packed_size() const { return packed_size_; }

  /// Sets every byte to the guard's value.
  void wipe();
  /// Spreads packed bytes over the layout, from `offset` packed bytes in.
  void put(Bytes offset, std::span<const std::byte> packed);
  /// Packs all of the data, and wipes where it lay.
  void take(std::span<std::byte> packed);
  /// After `take`: the displacement of a byte outside the data that has changed.
  std::optional<Count> broken_guard() const;

 private:
  template <class Visitor>
  void for_each_run(Visitor visit) const;
  template <class Visitor>
  void for_each_guarded_zone(Visitor visit) const;

  /// A multiple of every type's alignment.
  static constexpr Count margin = 32;

  std::vector<Block> blocks_;
  /// Not a vector, whose destructor visits every byte of gigabytes unless it is optimised.
  std::unique_ptr<std::byte[]> storage_;
  Count capacity_ = 0;
  std::span<std::byte> memory_;
  Count origin_ = 0;
  Bytes packed_size_;
  std::byte guard_{};
};

}  // namespace collsim::verify
