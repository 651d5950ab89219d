#include "collsim/importers/c/typed_buffer.hpp"

namespace collsim::importers {
namespace {

void append_range(ByteRange range, std::vector<ByteRange>& ranges) {
  if (range.length == 0) return;
  if (!ranges.empty() && ranges.back().get_end() == range.begin) {
    ranges.back().length += range.length;
  } else {
    ranges.push_back(range);
  }
}

void append_elements(Address address, Count count, const Datatype& type,
                     std::vector<ByteRange>& ranges);

void append_sparse_element(Address address, const Datatype& type, std::vector<ByteRange>& ranges) {
  if (type.is_predefined()) {
    // A pair with padding between its value and its index.
    constexpr Count index_size = sizeof(int);
    append_range({address, type.size().value - index_size}, ranges);
    append_range({address + type.true_extent().value - index_size, index_size}, ranges);
    return;
  }
  using enum Construction::Kind;
  const Construction& parts = type.construction();
  const bool has_byte_offsets = parts.kind == hvector || parts.kind == structure;
  const Count offset_unit = has_byte_offsets ? 1 : parts.types[0].extent().value;
  if (parts.kind == vector || parts.kind == hvector) {
    for (Count i = 0; i < parts.count; ++i) {
      append_elements(address + i * parts.stride * offset_unit, parts.block_lengths[0],
                      parts.types[0], ranges);
    }
  } else if (parts.kind == indexed || parts.kind == structure) {
    for (std::size_t i = 0; i < parts.block_lengths.size(); ++i) {
      append_elements(address + parts.displacements[i] * offset_unit, parts.block_lengths[i],
                      parts.types[parts.kind == structure ? i : 0], ranges);
    }
  } else {
    append_elements(address, parts.kind == contiguous ? parts.count : 1, parts.types[0], ranges);
  }
}

void append_elements(Address address, Count count, const Datatype& type,
                     std::vector<ByteRange>& ranges) {
  if (type.is_dense(count) || type.size() == Bytes{0}) {
    append_range({address + type.true_lower_bound().value, count * type.size().value}, ranges);
    return;
  }
  for (Count i = 0; i < count; ++i, address += type.extent().value) {
    if (type.is_dense(1)) {
      append_range({address + type.true_lower_bound().value, type.size().value}, ranges);
    } else {
      append_sparse_element(address, type, ranges);
    }
  }
}

}  // namespace

void TypedBuffer::append_ranges(std::vector<ByteRange>& ranges) const {
  append_elements(address, count, type, ranges);
}

}  // namespace collsim::importers
