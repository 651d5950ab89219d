#pragma once

#include <array>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "collsim/core/fault.hpp"
#include "collsim/importers/c/call_stack.hpp"
#include "collsim/importers/c/interval_set.hpp"
#include "collsim/importers/c/prefetch.hpp"
#include "collsim/importers/c/rank_statics.hpp"

namespace collsim::importers {

enum class AccessKind : std::uint8_t { read, write };

/// A range of addresses that a rank may use. Each byte holds either payload, which is opaque and
/// lives in a slice, or host data such as counts and requests, which is really at its address.
struct MemoryBlock {
  struct LayoutRun {
    ByteRange range;
    Count offset;
  };

  ByteRange range;
  std::optional<Slice> slice;  ///< In bytes. A heap block gets one with its first payload.
  bool is_freed = false;
  bool is_read_only = false;
  /// If not, bytes that hold no payload are uninitialised.
  bool has_host_data = false;
  /// Whether the gaps of `layout` are only the padding of a predefined type, which may be written.
  bool has_writable_gaps = false;
  /// Whether it is too large for one scratch buffer, and has one for each page that is used.
  bool is_paged = false;

  IntervalSet payload_offsets;
  /// For an argument with gaps, the offset of each run of data, sorted by address. Otherwise an
  /// offset counts from the block's first byte.
  std::vector<LayoutRun> layout;
  std::string_view name;  ///< Empty for a heap block.
  Location allocated_at;
  Location freed_at;
  Reservation reservation;
};

/// Bytes of one block that are consecutive both in address and in offset.
struct BlockPiece {
  static constexpr Count gap = -1;

  MemoryBlock* block;
  ByteRange range;
  Count offset;  ///< Or `gap`.
};

/// The blocks of one simulated rank. It throws a Fault for an access that is not within one.
class AddressSpace {
 public:
  /// If `is_checking`, blocks are far apart and freed ones are not reused.
  AddressSpace(const CallStack& call_stack, ByteRange stack, RankStatics& statics,
               bool is_checking);

  /// Throws std::bad_alloc.
  MemoryBlock& add_block(Count size, Count alignment = 1);
  /// All ranks get the same addresses for one `name`.
  MemoryBlock& add_shared_block(Count size, std::string_view name);
  /// Null if `address` is not from this rank's heap nor from the pool.
  MemoryBlock* find_heap_block(Address address);
  void free_block(MemoryBlock& block);

  /// Null if `address` is invalid.
  MemoryBlock* find_block(Address address) {
    for (const auto& [range, block] : recent_blocks_) {
      if (range.contains(address)) return block;
    }
    return stack_.range.contains(address) ? &stack_ : search_blocks(address);
  }
  MemoryBlock& get_block(ByteRange range, AccessKind access);
  /// Appends the pieces of `range`, which is within `block`.
  static void append_pieces(MemoryBlock& block, ByteRange range, std::vector<BlockPiece>& pieces);
  /// Throws unless a range outside all buffers is mapped, since the runtime is about to use it.
  void check_mapped(const MemoryBlock& block, ByteRange range, AccessKind access) const;
  MemoryBlock& get_stack() { return stack_; }
  [[gnu::always_inline]] void prefetch_state() const {
    prefetch_members(recent_blocks_, stack_.payload_offsets);
  }
  [[gnu::always_inline]] void prefetch_recent_blocks() const {
    for (const auto& [range, block] : recent_blocks_) {
      if (block != nullptr) prefetch_members(block->range, block->layout);
    }
  }

  /// Throws a Fault for a heap block that is neither freed nor reachable from a static variable or
  /// from `roots`. Returns the values of all reachable words.
  std::set<Address> check_leaks(std::span<const Address> roots) const;

  static std::string describe_range(const MemoryBlock& block, ByteRange range);

 private:
  struct RecentBlock {
    ByteRange range;
    MemoryBlock* block = nullptr;
  };

  MemoryBlock* search_blocks(Address address);
  [[noreturn]] void throw_invalid_access(const MemoryBlock* block, ByteRange range,
                                         AccessKind access) const;

  const CallStack& call_stack_;
  RankStatics& statics_;
  bool is_checking_;
  std::map<Address, MemoryBlock> blocks_by_end_;  ///< By the end of the padding around each.
  std::size_t miss_count_ = 0;
  std::array<RecentBlock, 4> recent_blocks_{};
  MemoryBlock stack_;
  MemoryBlock image_;
  MemoryBlock foreign_;  ///< All memory that is not ours, such as the C library's.
};

}  // namespace collsim::importers
