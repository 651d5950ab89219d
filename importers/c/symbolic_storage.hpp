#pragma once

#include <map>
#include <memory>

#include "collsim/core/endpoint.hpp"
#include "collsim/importers/c/address_space.hpp"
#include "collsim/importers/c/in_flight_ranges.hpp"
#include "collsim/importers/c/storage.hpp"

namespace collsim::importers {

/// The host data among the bytes of a message or a copy.
struct HostData {
  std::vector<ByteRange> ranges;  ///< Offsets into the message, ascending.
  std::vector<std::byte> bytes;   ///< Of those ranges, packed.
};

/// Bytes that have been read from a buffer, packed.
struct PackedData {
  Slice slice;  ///< In bytes.
  std::shared_ptr<const HostData> host_data;
  bool is_temporary = false;  ///< The slice is a copy, to be given back with `release_data`.
};

/// Memory in the simulator. Payload never exists at the algorithm's addresses: those are only
/// mapped to slices, so that time and provenance are computed as for a coroutine.
class SymbolicStorage final : public Storage {
 public:
  struct Setup {
    Endpoint& endpoint;
    CallStack& call_stack;
    ByteRange stack;
    RankStatics& statics;
    std::int32_t element_size;  ///< The unit of the call's slices.
    int rank_count;
  };

  explicit SymbolicStorage(const Setup& setup);

  Address map_argument(const Slice& slice, std::span<const TypedBuffer> layout,
                       std::string_view name, bool is_read_only) override;
  Address map_array(Count size) override;
  Address allocate(std::size_t size) override { return allocate_aligned(size, 1); }
  void deallocate(Address address) override;
  void copy(const TypedBuffer& from, const TypedBuffer& to) override;
  void reduce(const TypedBuffer& in, const TypedBuffer& inout, LocalOp op) override;
  void begin_transfer(PendingMessage& message) override;
  void end_transfer(PendingMessage& message) override;
  void on_host_read(ByteRange range) override;
  void on_host_write(ByteRange range) override;

  Address allocate_aligned(std::size_t size, std::size_t alignment);
  Address reallocate(Address address, std::size_t size);
  /// As memcpy and memmove: unlike a typed copy, they may read the gaps of a datatype.
  void copy_bytes(ByteRange from, Address to);
  void fill_bytes(ByteRange range, int value);

  /// Checks an access, and says whether the range holds payload.
  bool check_access(ByteRange range, AccessKind access);
  /// A copy of the range. It costs no simulated time.
  PackedData read_element(ByteRange range);
  /// If `is_charged`, it costs a copy in simulated time.
  void write_element(const PackedData& data, ByteRange range, bool is_charged);
  void reduce_elements(const PackedData& left, const PackedData& right_and_result);
  void release_data(const PackedData& data);

  bool has_payload_on_stack() { return !address_space_.get_stack().payload_offsets.is_empty(); }
  /// The stack below `address` is no longer in use.
  void discard_stack_below(Address address);
  bool is_checking() const { return is_checking_; }
  AddressSpace& get_address_space() { return address_space_; }
  [[gnu::always_inline]] void prefetch_state() const {
    prefetch_members(element_size_, is_checking_);
    address_space_.prefetch_state();
  }

 private:
  class CopyBatch;
  using Pieces = std::vector<BlockPiece>;
  enum class GapPolicy : std::uint8_t { reject, allow };

  std::span<const ByteRange> list_ranges(const TypedBuffer& buffer);
  /// Checks an access to the first `size` bytes of the buffer, and splits them into `pieces`.
  void locate_buffer(const TypedBuffer& buffer, Count size, AccessKind access, GapPolicy gaps,
                     Pieces& pieces);
  void split_at_pages(Pieces& pieces) const;
  static bool has_payload(const Pieces& pieces);
  static bool has_only_host_data(const Pieces& pieces);
  Slice get_slice(const BlockPiece& piece);
  /// The one slice that the pieces map to, if there is one.
  std::optional<Slice> find_single_slice(const Pieces& pieces, AccessKind access);
  /// The common case of a timing: a dense, non-empty buffer in a block that has no host data and
  /// no gaps. Otherwise the piece has no block.
  BlockPiece find_plain_piece(const TypedBuffer& buffer, AccessKind access);
  Count count_elements(Count byte_count) const;
  Slice to_elements(const Slice& bytes) const;
  Slice acquire_temporary(Count size);

  PackedData gather_pieces(const Pieces& pieces, bool needs_copy);
  /// If `is_delivered`, the payload is already in place and only the bookkeeping is done.
  void scatter_pieces(const PackedData& data, const Pieces& pieces, bool is_delivered);
  void mark_host_data(const BlockPiece& piece);
  void copy_buffer(const TypedBuffer& from, const TypedBuffer& to, GapPolicy gaps);
  void begin_receive(PendingMessage& message);

  Endpoint& endpoint_;
  CallStack& call_stack_;
  std::int32_t element_size_;
  int rank_count_;
  bool is_checking_;
  Count page_size_;
  AddressSpace address_space_;
  InFlightRanges in_flight_;
  std::map<std::pair<const MemoryBlock*, Count>, BufferId> page_buffers_;
  std::map<BufferId, Count> temporary_sizes_;
  std::multimap<Count, BufferId> free_temporaries_;
};

}  // namespace collsim::importers
