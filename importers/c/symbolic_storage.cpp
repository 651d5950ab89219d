#include "collsim/importers/c/symbolic_storage.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

namespace collsim::importers {
namespace {

// Scratch lists, shared by all ranks since none is in use while a rank is suspended.
std::vector<ByteRange> listed_ranges;
std::vector<BlockPiece> source_pieces;
std::vector<BlockPiece> target_pieces;

constexpr std::size_t max_allocation_size = std::size_t{1} << 42;

/// The part of `piece` between two of its offsets.
BlockPiece get_subpiece(const BlockPiece& piece, Count begin, Count end) {
  return {piece.block, {piece.range.begin + begin - piece.offset, end - begin}, begin};
}

bool is_payload_in(const BlockPiece& piece) {
  return piece.offset != BlockPiece::gap &&
         piece.block->payload_offsets.intersects(piece.offset, piece.offset + piece.range.length);
}

/// Calls `visit(piece, is_host_data)` for consecutive parts. Uninitialised bytes count as payload,
/// so that provenance follows them.
template <class Visitor>
void partition_piece(const BlockPiece& piece, Visitor visit) {
  if (piece.offset == BlockPiece::gap || !piece.block->has_host_data) {
    visit(piece, piece.offset == BlockPiece::gap);
    return;
  }
  piece.block->payload_offsets.partition(piece.offset, piece.offset + piece.range.length,
                                         [&](Count begin, Count end, bool is_payload) {
                                           visit(get_subpiece(piece, begin, end), !is_payload);
                                         });
}

/// Splits packed data, from its start, into segments that are all host data or all payload.
class HostDataCursor {
 public:
  struct Segment {
    Count position;
    Count length;
    const std::byte* host_bytes;  ///< Null for payload.
  };

  explicit HostDataCursor(const HostData* host_data) {
    if (host_data == nullptr) return;
    ranges_ = host_data->ranges;
    bytes_ = host_data->bytes.data();
  }

  Segment take_segment(Count max_length) {
    Segment segment{position_, max_length, nullptr};
    if (!ranges_.empty() && position_ < ranges_[0].begin) {
      segment.length = std::min(max_length, ranges_[0].begin - position_);
    } else if (!ranges_.empty()) {
      segment.length = std::min(max_length, ranges_[0].get_end() - position_);
      segment.host_bytes = std::exchange(bytes_, bytes_ + segment.length);
      if (position_ + segment.length == ranges_[0].get_end()) ranges_ = ranges_.subspan(1);
    }
    position_ += segment.length;
    return segment;
  }

 private:
  std::span<const ByteRange> ranges_;
  const std::byte* bytes_ = nullptr;
  Count position_ = 0;
};

}  // namespace

/// Merges copies that continue each other into one step.
class SymbolicStorage::CopyBatch {
 public:
  explicit CopyBatch(SymbolicStorage& storage) : storage_{storage} {}

  void add_copy(const Slice& from, const Slice& to) {
    if (from.buffer == from_.buffer && from.offset == from_.end() && to.buffer == to_.buffer &&
        to.offset == to_.end()) {
      to_.length = from_.length += from.length;
      return;
    }
    flush();
    from_ = from;
    to_ = to;
  }

  void flush() {
    if (to_.empty() || from_ == to_) return;
    const Slice from = storage_.to_elements(from_);
    const Slice to = storage_.to_elements(to_);
    const Location where = storage_.call_stack_.get_location();
    if (from.unit == to.unit) {
      storage_.endpoint_.copy(from, to, where);
    } else {
      storage_.endpoint_.copy(from_, to_, where);
    }
  }

 private:
  SymbolicStorage& storage_;
  Slice from_;
  Slice to_;
};

SymbolicStorage::SymbolicStorage(const Setup& setup)
    : endpoint_{setup.endpoint},
      call_stack_{setup.call_stack},
      element_size_{setup.element_size},
      rank_count_{setup.rank_count},
      is_checking_{endpoint_.context().checked_calls != nullptr},
      page_size_{is_checking_ ? kibibytes(16).value : gibibytes(1024).value},
      address_space_{call_stack_, setup.stack, setup.statics, is_checking_} {}

Address SymbolicStorage::map_argument(const Slice& slice, std::span<const TypedBuffer> layout,
                                      std::string_view name, bool is_read_only) {
  listed_ranges.clear();
  for (const TypedBuffer& part : layout) part.append_ranges(listed_ranges);
  if (listed_ranges.empty()) listed_ranges.push_back({0, slice.bytes().value});
  const Address begin = std::ranges::min(listed_ranges, {}, &ByteRange::begin).begin;
  Address end = std::ranges::max(listed_ranges, {}, &ByteRange::get_end).get_end();

  const bool has_padding = std::ranges::any_of(layout, [](const TypedBuffer& part) {
    return part.count > 0 && part.type.is_predefined() && !part.type.is_dense(2);
  });
  for (const TypedBuffer& part : layout.first(has_padding ? layout.size() : 0)) {
    if (part.count > 0) end = std::max(end, part.get_part(part.count, 0).address);
  }

  // The arguments of all ranks together may exceed the address space.
  const bool is_shared = !is_checking_ && end - begin > gibibytes(4096).value / rank_count_;
  MemoryBlock& block = is_shared ? address_space_.add_shared_block(end - begin, name)
                                 : address_space_.add_block(end - begin);
  block.name = name;
  block.is_read_only = is_read_only;
  block.has_writable_gaps = has_padding;
  block.slice = {slice.buffer, 1, slice.offset * slice.unit, slice.bytes().value};
  if (!slice.empty()) block.payload_offsets.insert(0, slice.bytes().value);

  const Address origin = block.range.begin - begin;
  if (listed_ranges.size() > 1 || has_padding) {
    block.layout.reserve(listed_ranges.size());
    Count offset = 0;
    for (const ByteRange& range : listed_ranges) {
      block.layout.push_back({{origin + range.begin, range.length}, offset});
      offset += range.length;
    }
    std::ranges::sort(block.layout, {}, [](const auto& run) { return run.range.begin; });
  }
  return origin;
}

Address SymbolicStorage::map_array(Count size) {
  MemoryBlock& block = address_space_.add_block(size);
  block.name = "an array argument of the call";
  block.is_read_only = block.has_host_data = true;
  block.reservation.mark_dirty();
  return block.range.begin;
}

Address SymbolicStorage::allocate_aligned(std::size_t size, std::size_t alignment) {
  if (size > max_allocation_size || alignment > max_allocation_size) return 0;
  MemoryBlock& block =
      address_space_.add_block(static_cast<Count>(size), static_cast<Count>(alignment));
  block.allocated_at = call_stack_.get_location();
  // Library functions that are not instrumented may write it.
  if (block.range.length <= kibibytes(4).value) block.reservation.mark_dirty();
  return block.range.begin;
}

void SymbolicStorage::deallocate(Address address) {
  if (address == 0) return;
  MemoryBlock* block = address_space_.find_heap_block(address);
  if (block == nullptr) {
    std::free(to_pointer(address));
    return;
  }
  in_flight_.check_access(block->range, AccessKind::write, call_stack_);
  address_space_.free_block(*block);
}

Address SymbolicStorage::reallocate(Address address, std::size_t size) {
  if (address == 0) return allocate(size);
  const MemoryBlock* block = address_space_.find_heap_block(address);
  if (block == nullptr) return from_pointer(std::realloc(to_pointer(address), size));
  const Address moved = allocate(size);
  if (moved == 0) return 0;
  if (block->has_host_data || !block->payload_offsets.is_empty()) {
    copy_bytes({address, std::min(block->range.length, static_cast<Count>(size))}, moved);
  }
  deallocate(address);
  return moved;
}

std::span<const ByteRange> SymbolicStorage::list_ranges(const TypedBuffer& buffer) {
  listed_ranges.clear();
  buffer.append_ranges(listed_ranges);
  return listed_ranges;
}

void SymbolicStorage::locate_buffer(const TypedBuffer& buffer, Count size, AccessKind access,
                                    GapPolicy gaps, Pieces& pieces) {
  pieces.clear();
  bool has_paged_block = false;
  for (ByteRange range : list_ranges(buffer)) {
    if (size == 0) break;
    range.length = std::min(range.length, size);
    size -= range.length;
    MemoryBlock& block = address_space_.get_block(range, access);
    if (block.is_paged) address_space_.check_mapped(block, range, access);
    has_paged_block |= block.is_paged;
    if (!in_flight_.is_empty()) in_flight_.check_access(range, access, call_stack_);
    AddressSpace::append_pieces(block, range, pieces);
  }
  for (const BlockPiece& piece : pieces) {
    if (piece.offset != BlockPiece::gap || piece.block->has_writable_gaps) continue;
    if (gaps == GapPolicy::allow && access == AccessKind::read) continue;
    throw Fault{FaultKind::out_of_bounds,
                fmt::format("it {} {}, which are a gap in its datatype or displacements",
                            access == AccessKind::read ? "reads" : "writes",
                            AddressSpace::describe_range(*piece.block, piece.range)),
                call_stack_.get_location()};
  }
  if (has_paged_block) split_at_pages(pieces);
}

void SymbolicStorage::split_at_pages(Pieces& pieces) const {
  Pieces split;
  for (const BlockPiece& piece : pieces) {
    if (!piece.block->is_paged) {
      split.push_back(piece);
      continue;
    }
    const Count end = piece.offset + piece.range.length;
    for (Count begin = piece.offset; begin < end; begin += split.back().range.length) {
      split.push_back(
          get_subpiece(piece, begin, std::min(end, (begin / page_size_ + 1) * page_size_)));
    }
  }
  pieces = split;
}

bool SymbolicStorage::has_payload(const Pieces& pieces) {
  return std::ranges::any_of(pieces, is_payload_in);
}

bool SymbolicStorage::has_only_host_data(const Pieces& pieces) {
  return std::ranges::all_of(pieces, [](const BlockPiece& piece) {
    return piece.block->has_host_data && !is_payload_in(piece);
  });
}

Slice SymbolicStorage::get_slice(const BlockPiece& piece) {
  MemoryBlock& block = *piece.block;
  if (block.is_paged) {
    const auto [page, is_new] = page_buffers_.try_emplace({&block, piece.offset / page_size_});
    if (is_new) page->second = endpoint_.allocate(Bytes{page_size_});
    return {page->second, 1, piece.offset % page_size_, piece.range.length};
  }
  if (!block.slice) {
    block.slice = {endpoint_.allocate(Bytes{block.range.length}), 1, 0, block.range.length};
  }
  return block.slice->part(piece.offset, piece.range.length);
}

std::optional<Slice> SymbolicStorage::find_single_slice(const Pieces& pieces, AccessKind access) {
  std::optional<Slice> whole;
  for (const BlockPiece& piece : pieces) {
    bool is_mappable = piece.offset != BlockPiece::gap;
    if (access == AccessKind::read) {
      partition_piece(piece, [&](const BlockPiece&, bool is_host) { is_mappable &= !is_host; });
    }
    if (!is_mappable) return std::nullopt;
    const Slice slice = get_slice(piece);
    if (whole && (whole->buffer != slice.buffer || whole->end() != slice.offset))
      return std::nullopt;
    whole = whole ? whole->first(whole->length + slice.length) : slice;
  }
  return whole.value_or(Slice{});
}

inline BlockPiece SymbolicStorage::find_plain_piece(const TypedBuffer& buffer, AccessKind access) {
  if (is_checking_ || !buffer.is_dense()) return {};
  const ByteRange range = buffer.get_range();
  MemoryBlock* block = address_space_.find_block(range.begin);
  if (block == nullptr || block->has_host_data || !block->layout.empty() ||
      (access == AccessKind::write && block->is_read_only) || range.length == 0 ||
      range.begin < block->range.begin || range.length > block->range.get_end() - range.begin) {
    return {};
  }
  return {block, range, range.begin - block->range.begin};
}

// A 64-bit division takes as long as the rest of a message's bookkeeping.
inline Count SymbolicStorage::count_elements(Count byte_count) const {
  const auto size = static_cast<unsigned>(element_size_);
  return (size & (size - 1)) == 0 ? byte_count >> std::countr_zero(size) : byte_count / size;
}

Slice SymbolicStorage::to_elements(const Slice& bytes) const {
  if (element_size_ == 1) return bytes;
  const Slice elements{bytes.buffer, element_size_, count_elements(bytes.offset),
                       count_elements(bytes.length)};
  const bool is_aligned = elements.offset * element_size_ == bytes.offset &&
                          elements.length * element_size_ == bytes.length;
  return is_aligned ? elements : bytes;
}

Slice SymbolicStorage::acquire_temporary(Count size) {
  if (const auto free = free_temporaries_.lower_bound(size); free != free_temporaries_.end()) {
    return {free_temporaries_.extract(free).mapped(), 1, 0, size};
  }
  const BufferId buffer = endpoint_.allocate(Bytes{size});
  temporary_sizes_[buffer] = size;
  return {buffer, 1, 0, size};
}

void SymbolicStorage::release_data(const PackedData& data) {
  if (!data.is_temporary) return;
  free_temporaries_.emplace(temporary_sizes_[data.slice.buffer], data.slice.buffer);
}

PackedData SymbolicStorage::gather_pieces(const Pieces& pieces, bool needs_copy) {
  if (!needs_copy) {
    if (const auto slice = find_single_slice(pieces, AccessKind::read)) return {*slice};
  }
  Count size = 0;
  for (const BlockPiece& piece : pieces) size += piece.range.length;
  const Slice temporary = acquire_temporary(size);
  std::shared_ptr<HostData> host_data;
  CopyBatch copies{*this};
  Count position = 0;
  const auto add_part = [&](const BlockPiece& part, bool is_host_data) {
    const Slice target = temporary.part(position, part.range.length);
    position += part.range.length;
    if (!is_host_data) {
      copies.add_copy(get_slice(part), target);
      return;
    }
    if (!host_data) host_data = std::make_shared<HostData>();
    host_data->ranges.push_back({target.offset, target.length});
    host_data->bytes.append_range(
        std::span{to_pointer(part.range.begin), to_pointer(part.range.get_end())});
    // To provenance, host data is padding.
    if (is_checking_) copies.add_copy({BufferId::zeros, 1, target.offset, target.length}, target);
  };
  for (const BlockPiece& piece : pieces) partition_piece(piece, add_part);
  copies.flush();
  return {temporary, std::move(host_data), true};
}

void SymbolicStorage::mark_host_data(const BlockPiece& piece) {
  MemoryBlock& block = *piece.block;
  block.has_host_data = true;
  block.reservation.mark_dirty();
  if (!is_payload_in(piece)) return;
  block.payload_offsets.erase(piece.offset, piece.offset + piece.range.length);
  // Only the slices of the call's arguments are read by anything but this class.
  if (is_checking_ && !block.name.empty() && !block.is_paged) {
    const Slice slice = to_elements(get_slice(piece));
    endpoint_.copy({BufferId::zeros, slice.unit, 0, slice.length}, slice,
                   call_stack_.get_location());
  }
}

void SymbolicStorage::scatter_pieces(const PackedData& data, const Pieces& pieces,
                                     bool is_delivered) {
  HostDataCursor cursor{data.host_data.get()};
  CopyBatch copies{*this};
  for (BlockPiece rest : pieces) {
    while (rest.range.length > 0) {
      const auto [position, length, host_bytes] = cursor.take_segment(rest.range.length);
      const BlockPiece part{rest.block, {rest.range.begin, length}, rest.offset};
      if (host_bytes != nullptr) {
        std::memcpy(to_pointer(part.range.begin), host_bytes, length);
        mark_host_data(part);
      } else if (part.offset != BlockPiece::gap) {
        if (!is_delivered) copies.add_copy(data.slice.part(position, length), get_slice(part));
        part.block->payload_offsets.insert(part.offset, part.offset + length);
      }
      rest.range = {part.range.get_end(), rest.range.length - length};
      if (rest.offset != BlockPiece::gap) rest.offset += length;
    }
  }
  copies.flush();
}

void SymbolicStorage::copy_buffer(const TypedBuffer& from, const TypedBuffer& to, GapPolicy gaps) {
  const Count size = from.get_size();
  if (size == 0) return;
  locate_buffer(from, size, AccessKind::read, gaps, source_pieces);
  locate_buffer(to, size, AccessKind::write, gaps, target_pieces);
  if (from.is_dense() && to.is_dense() && has_only_host_data(source_pieces)) {
    std::memmove(to_pointer(to.get_range().begin), to_pointer(from.get_range().begin), size);
    for (const BlockPiece& piece : target_pieces) mark_host_data(piece);
    return;
  }
  const bool may_overwrite_source =
      target_pieces.size() > 1 && source_pieces[0].block == target_pieces[0].block;
  const PackedData data = gather_pieces(source_pieces, may_overwrite_source);
  scatter_pieces(data, target_pieces, false);
  release_data(data);
}

void SymbolicStorage::copy(const TypedBuffer& from, const TypedBuffer& to) {
  copy_buffer(from, to, GapPolicy::reject);
}

void SymbolicStorage::copy_bytes(ByteRange from, Address to) {
  address_space_.get_block(from, AccessKind::read);
  copy_buffer({from.begin, from.length}, {to, from.length}, GapPolicy::allow);
}

void SymbolicStorage::fill_bytes(ByteRange range, int value) {
  on_host_write(range);
  MemoryBlock& block = address_space_.get_block(range, AccessKind::write);
  if (value == 0 && range.length == block.range.length && range.length > kibibytes(4).value &&
      block.reservation.get_begin() != 0) {
    block.reservation.fill_with_zeros();
    block.reservation.mark_dirty();
  } else {
    std::memset(to_pointer(range.begin), value, range.length);
  }
}

void SymbolicStorage::reduce(const TypedBuffer& in, const TypedBuffer& inout, LocalOp op) {
  const BlockPiece source = find_plain_piece(in, AccessKind::read);
  const BlockPiece target = find_plain_piece(inout, AccessKind::write);
  if (op.is_call_reduction && source.block != nullptr && target.block != nullptr) {
    reduce_elements({get_slice(source)}, {get_slice(target)});
    target.block->payload_offsets.insert(target.offset, target.offset + target.range.length);
    return;
  }
  const Count size = in.get_size();
  locate_buffer(in, size, AccessKind::read, GapPolicy::reject, source_pieces);
  locate_buffer(inout, size, AccessKind::write, GapPolicy::reject, target_pieces);
  if (op.predefined && has_only_host_data(source_pieces) && has_only_host_data(target_pieces)) {
    reduce_host_data(in, inout, *op.predefined);
    return;
  }
  if (!op.is_call_reduction) throw_foreign_reduction(call_stack_.get_location());
  const auto gather_operand = [this](const Pieces& pieces) {
    const PackedData data = gather_pieces(pieces, false);
    const bool is_misaligned = is_checking_ && data.slice.offset % element_size_ != 0;
    return is_misaligned ? gather_pieces(pieces, true) : data;
  };
  const PackedData left = gather_operand(source_pieces);
  const PackedData result = gather_operand(target_pieces);
  reduce_elements(left, result);
  if (result.is_temporary || !target_pieces[0].block->has_host_data) {
    scatter_pieces({result.slice}, target_pieces, !result.is_temporary);
  }
  release_data(left);
  release_data(result);
}

void SymbolicStorage::reduce_elements(const PackedData& left, const PackedData& right_and_result) {
  const Count count = count_elements(left.slice.length);
  const auto to_operand = [&](const Slice& bytes) {
    return Slice{bytes.buffer, element_size_, count_elements(bytes.offset), count};
  };
  const Slice result = to_operand(right_and_result.slice);
  endpoint_.reduce(to_operand(left.slice), result, result, call_stack_.get_location());
}

// A checked receive goes to a temporary, since only the message says how much of the buffer it
// uses.
void SymbolicStorage::begin_receive(PendingMessage& message) {
  const Count capacity = message.buffer.get_size();
  const ByteRange first_range = list_ranges(message.buffer)[0];
  MemoryBlock* block = address_space_.find_block(first_range.begin);
  if (block == nullptr) address_space_.get_block(first_range, AccessKind::write);
  if (!is_checking_ && first_range.length == capacity && !block->is_paged) {
    message.slice = get_slice({block, first_range, first_range.begin - block->range.begin});
    return;
  }
  message.slice =
      acquire_temporary(is_checking_ ? std::min(capacity, block->range.length + 1) : capacity);
  message.is_staged = true;
}

void SymbolicStorage::begin_transfer(PendingMessage& message) {
  const Count size = message.buffer.get_size();
  if (size == 0) return;
  if (const BlockPiece piece = find_plain_piece(message.buffer, AccessKind::read);
      piece.block != nullptr) {
    message.slice = get_slice(piece);
  } else if (message.direction == Direction::receive) {
    begin_receive(message);
  } else {
    locate_buffer(message.buffer, size, AccessKind::read, GapPolicy::reject, source_pieces);
    PackedData data = gather_pieces(source_pieces, false);
    message.slice = data.slice;
    message.is_staged = data.is_temporary;
    message.envelope.attachment = std::move(data.host_data);
  }
  message.slice = to_elements(message.slice);
  if (is_checking_) in_flight_.add_message(message, list_ranges(message.buffer));
}

void SymbolicStorage::end_transfer(PendingMessage& message) {
  if (message.buffer.get_size() == 0) return;
  if (is_checking_) {
    in_flight_.remove_message(message, list_ranges(message.buffer));
  } else if (!message.is_staged && !message.envelope.attachment) {
    if (message.direction == Direction::send || message.envelope.size == Bytes{0}) return;
    if (const BlockPiece piece = find_plain_piece(message.buffer, AccessKind::write);
        piece.block != nullptr) {
      piece.block->payload_offsets.insert(piece.offset, piece.offset + message.envelope.size.value);
      return;
    }
  }
  const Slice& slice = message.slice;
  const PackedData data{{slice.buffer, 1, slice.offset * slice.unit, message.envelope.size.value},
                        std::static_pointer_cast<const HostData>(message.envelope.attachment),
                        message.is_staged};
  if (message.direction == Direction::receive) {
    call_stack_.override_location(message.where);
    locate_buffer(message.buffer, data.slice.length, AccessKind::write, GapPolicy::reject,
                  target_pieces);
    scatter_pieces(data, target_pieces, !message.is_staged);
    call_stack_.override_location({});
  }
  release_data(data);
}

bool SymbolicStorage::check_access(ByteRange range, AccessKind access) {
  const MemoryBlock& block = address_space_.get_block(range, access);
  if (!in_flight_.is_empty()) in_flight_.check_access(range, access, call_stack_);
  if (block.payload_offsets.is_empty()) return false;
  locate_buffer({range.begin, range.length}, range.length, access, GapPolicy::allow, source_pieces);
  return has_payload(source_pieces);
}

void SymbolicStorage::on_host_read(ByteRange range) {
  if (range.length == 0 || !check_access(range, AccessKind::read) || !is_checking_) return;
  throw Fault{FaultKind::misuse,
              "it passes the call's data to a function that reads its values, which collsim cannot "
              "follow",
              call_stack_.get_location()};
}

void SymbolicStorage::on_host_write(ByteRange range) {
  if (range.length == 0) return;
  if (check_access(range, AccessKind::write)) {
    for (const BlockPiece& piece : source_pieces) mark_host_data(piece);
  } else {
    mark_host_data({address_space_.find_block(range.begin), range, BlockPiece::gap});
  }
}

PackedData SymbolicStorage::read_element(ByteRange range) {
  locate_buffer({range.begin, range.length}, range.length, AccessKind::read, GapPolicy::allow,
                source_pieces);
  address_space_.find_block(range.begin)->reservation.mark_dirty();
  return gather_pieces(source_pieces, is_checking_);
}

void SymbolicStorage::write_element(const PackedData& data, ByteRange range, bool is_charged) {
  locate_buffer({range.begin, range.length}, range.length, AccessKind::write, GapPolicy::allow,
                target_pieces);
  target_pieces[0].block->reservation.mark_dirty();
  scatter_pieces(data, target_pieces, !is_charged && !is_checking_);
}

void SymbolicStorage::discard_stack_below(Address address) {
  MemoryBlock& stack = address_space_.get_stack();
  stack.payload_offsets.erase(0, address - stack.range.begin);
}

}  // namespace collsim::importers
