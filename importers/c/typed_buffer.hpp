#pragma once

#include <vector>

#include "collsim/core/datatype/datatype.hpp"
#include "collsim/importers/c/address_pool.hpp"

namespace collsim::importers {

/// Consecutive bytes.
struct ByteRange {
  Address begin = 0;
  Count length = 0;

  Address get_end() const { return begin + length; }
  bool contains(Address address) const { return address >= begin && address < get_end(); }
  bool overlaps(const ByteRange& other) const {
    return std::max(begin, other.begin) < std::min(get_end(), other.get_end());
  }
};

/// The buffer, count and datatype arguments of an MPI call.
struct TypedBuffer {
  Address address = 0;
  Count count = 0;
  Datatype type{Primitive::byte};

  Count get_size() const { return count * type.size().value; }
  bool is_dense() const { return type.is_dense(count); }
  /// Only if it is dense.
  ByteRange get_range() const { return {address + type.true_lower_bound().value, get_size()}; }
  /// `element_count` elements, from the one at `index`.
  TypedBuffer get_part(Count index, Count element_count) const {
    return {address + index * type.extent().value, element_count, type};
  }
  /// Appends the ranges that hold its data, in the order of its type map.
  void append_ranges(std::vector<ByteRange>& ranges) const;
};

}  // namespace collsim::importers
