#include "collsim/importers/c/storage.hpp"

#include <cstring>

#include "collsim/core/op/reducer.hpp"

namespace collsim::importers {

std::vector<std::byte> pack_host_data(const TypedBuffer& buffer) {
  std::vector<std::byte> packed(buffer.get_size());
  if (!packed.empty()) buffer.type.pack(to_pointer(buffer.address), buffer.count, packed.data());
  return packed;
}

void unpack_host_data(std::span<const std::byte> packed, const TypedBuffer& buffer) {
  std::vector<ByteRange> ranges;
  buffer.append_ranges(ranges);
  for (const ByteRange& range : ranges) {
    if (packed.empty()) break;
    const std::size_t length = std::min<std::size_t>(range.length, packed.size());
    std::memcpy(to_pointer(range.begin), packed.data(), length);
    packed = packed.subspan(length);
  }
}

void reduce_host_data(const TypedBuffer& in, const TypedBuffer& inout, PredefinedOp op) {
  Op{op}.check_fits(in.type);
  const std::vector<std::byte> left = pack_host_data(in);
  std::vector<std::byte> right = pack_host_data(inout);
  Reducer{Op{op}, in.type}(left.data(), right.data(), right.data(), in.count);
  unpack_host_data(right, inout);
}

void throw_foreign_reduction(Location where) {
  throw Fault{FaultKind::misuse,
              "the call's data is reduced with an op or a datatype that is not the call's", where};
}

}  // namespace collsim::importers
