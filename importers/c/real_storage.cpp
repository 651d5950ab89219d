#include "collsim/importers/c/real_storage.hpp"

#include <cstdlib>
#include <cstring>

namespace collsim::importers {

Address RealStorage::map_argument(const Slice& slice, std::span<const TypedBuffer> /*layout*/,
                                  std::string_view /*name*/, bool /*is_read_only*/) {
  if (const std::byte* address = endpoint_.get_address(slice)) return from_pointer(address);
  return map_array(slice.bytes().value);
}

Address RealStorage::map_array(Count size) {
  Reservation& placeholder = placeholders_.emplace_back(Bytes{size});
  placeholder.mark_dirty();
  return placeholder.get_begin();
}

Address RealStorage::allocate(std::size_t size) { return from_pointer(std::malloc(size)); }

void RealStorage::deallocate(Address address) { std::free(to_pointer(address)); }

// A timing under smpirun moves no payload. Short buffers may hold counts, so they are still moved.
bool RealStorage::is_skipped(const TypedBuffer& buffer) const {
  return endpoint_.only_keeps_time() && buffer.get_size() > mebibytes(1).value;
}

void RealStorage::copy(const TypedBuffer& from, const TypedBuffer& to) {
  endpoint_.charge_packing(Bytes{from.get_size()});
  if (from.get_size() == 0 || is_skipped(from)) return;
  if (from.is_dense() && to.is_dense()) {
    std::memmove(to_pointer(to.get_range().begin), to_pointer(from.get_range().begin),
                 from.get_size());
  } else {
    unpack_host_data(pack_host_data(from), to);
  }
}

Slice RealStorage::attach_range(ByteRange range) {
  return {endpoint_.attach(to_pointer(range.begin), Bytes{range.length}), element_size_, 0,
          range.length / element_size_};
}

void RealStorage::reduce(const TypedBuffer& in, const TypedBuffer& inout, LocalOp op) {
  const Location where = call_stack_.get_location();
  if (!op.is_call_reduction && !op.predefined) throw_foreign_reduction(where);
  if (op.is_call_reduction && in.is_dense()) {
    const Slice result = attach_range(inout.get_range());
    endpoint_.reduce(attach_range(in.get_range()), result, result, where);
  } else if (op.is_call_reduction) {
    const std::vector<std::byte> left = pack_host_data(in);
    std::vector<std::byte> right = pack_host_data(inout);
    const Slice result = attach_range({from_pointer(right.data()), in.get_size()});
    endpoint_.reduce(attach_range({from_pointer(left.data()), in.get_size()}), result, result,
                     where);
    unpack_host_data(right, inout);
  }
  // An endpoint that only keeps time has not reduced, and these may be counts of the call's type.
  const bool may_be_counts =
      endpoint_.only_keeps_time() && !is_skipped(in) && op.predefined && in.type.is_predefined();
  if (!op.is_call_reduction || may_be_counts) reduce_host_data(in, inout, *op.predefined);
}

void RealStorage::begin_transfer(PendingMessage& message) {
  const TypedBuffer& buffer = message.buffer;
  message.slice = {BufferId::first_scratch, 1, 0, buffer.get_size()};
  message.is_staged = !buffer.is_dense();
  const bool is_send = message.direction == Direction::send;
  if (message.is_staged && is_send) endpoint_.charge_packing(Bytes{buffer.get_size()});
  if (is_skipped(buffer)) return;
  if (message.is_staged) {
    message.packed = is_send ? pack_host_data(buffer) : std::vector<std::byte>(buffer.get_size());
  }
  message.envelope.address =
      message.is_staged ? message.packed.data() : to_pointer(buffer.get_range().begin);
}

void RealStorage::end_transfer(PendingMessage& message) {
  if (!message.is_staged || message.direction == Direction::send) return;
  endpoint_.charge_packing(message.envelope.size);
  if (message.packed.empty()) return;
  unpack_host_data(std::span{message.packed}.first(message.envelope.size.value), message.buffer);
}

}  // namespace collsim::importers
