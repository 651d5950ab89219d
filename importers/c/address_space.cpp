#include "collsim/importers/c/address_space.hpp"

#include <bit>
#include <cstring>
#include <set>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

namespace collsim::importers {
namespace {

/// Lower addresses are offsets from NULL or from MPI_IN_PLACE.
constexpr Address min_valid_address = Address{1} << 32;
constexpr Address max_valid_address = Address{1} << 48;

MemoryBlock make_paged_block(ByteRange range, std::string_view name) {
  return {.range = range, .has_host_data = true, .is_paged = true, .name = name};
}

template <class Visitor>
void for_each_word(ByteRange range, Visitor visit) {
  constexpr Count word_size = sizeof(Address);
  for (Address position = range.begin; position + word_size <= range.get_end();
       position += word_size) {
    Address word = 0;
    std::memcpy(&word, to_pointer(position), word_size);
    visit(word);
  }
}

}  // namespace

AddressSpace::AddressSpace(const CallStack& call_stack, ByteRange stack, RankStatics& statics,
                           bool is_checking)
    : call_stack_{call_stack},
      statics_{statics},
      is_checking_{is_checking},
      stack_{make_paged_block(stack, "the stack")},
      image_{make_paged_block(statics.get_image().mapped, "the plug-in's static variables")},
      foreign_{make_paged_block({0, max_valid_address}, "the process's memory")} {}

MemoryBlock& AddressSpace::add_block(Count size, Count alignment) {
  // An access that misses its block by several times the block's size is still attributed to it.
  constexpr Count cache_line = 64;
  const Count padding =
      is_checking_ ? std::clamp<Count>(8 * size, kibibytes(1).value, gibibytes(16).value) : 1;
  const auto offset = static_cast<Count>(
      std::bit_ceil(static_cast<std::uint64_t>(std::max({padding, alignment, cache_line}))));
  Reservation reservation{Bytes{offset + size + padding}};
  MemoryBlock& block = blocks_by_end_[reservation.get_end()];
  block.range = {reservation.get_begin() + offset, size};
  block.reservation = std::move(reservation);
  return block;
}

MemoryBlock& AddressSpace::add_shared_block(Count size, std::string_view name) {
  static auto& reservations = *new std::map<std::pair<std::string_view, int>, Reservation>;
  const int size_class = std::bit_width(static_cast<std::uint64_t>(size));
  Reservation& reservation = reservations[{name, size_class}];
  if (reservation.get_begin() == 0) reservation = Reservation{Bytes{Count{1} << size_class}};
  MemoryBlock& block = blocks_by_end_[reservation.get_end()];
  block.range = {reservation.get_begin(), size};
  return block;
}

MemoryBlock* AddressSpace::search_blocks(Address address) {
  if (const auto entry = blocks_by_end_.upper_bound(address); entry != blocks_by_end_.end()) {
    MemoryBlock& block = entry->second;
    const Address padding_begin = block.reservation.get_begin();
    if (address >= (padding_begin != 0 ? padding_begin : block.range.begin)) {
      recent_blocks_[miss_count_++ % recent_blocks_.size()] = {block.range, &block};
      return &block;
    }
  }
  if (image_.range.contains(address)) return &image_;
  const bool is_invalid =
      address < min_valid_address || address >= max_valid_address || is_in_address_pool(address);
  return is_invalid ? nullptr : &foreign_;
}

MemoryBlock* AddressSpace::find_heap_block(Address address) {
  MemoryBlock* block = find_block(address);
  if (block == &foreign_) return nullptr;
  const Location where = call_stack_.get_location();
  if (block == nullptr || !block->name.empty() || block->range.begin != address) {
    throw Fault{FaultKind::misuse,
                fmt::format("it frees a pointer that malloc did not return{}",
                            block == nullptr ? "" : ": " + describe_range(*block, {address, 1})),
                where};
  }
  if (block->is_freed) {
    throw Fault{
        FaultKind::misuse,
        fmt::format("it frees a block that was already freed at {}", to_string(block->freed_at)),
        where};
  }
  return block;
}

void AddressSpace::free_block(MemoryBlock& block) {
  for (RecentBlock& recent : recent_blocks_) {
    if (recent.block == &block) recent = {};
  }
  if (is_checking_) {
    block.is_freed = true;
    block.freed_at = call_stack_.get_location();
  } else {
    blocks_by_end_.erase(block.reservation.get_end());
  }
}

MemoryBlock& AddressSpace::get_block(ByteRange range, AccessKind access) {
  MemoryBlock* block = find_block(range.begin);
  const bool is_write = access == AccessKind::write;
  if (block == nullptr || range.begin < block->range.begin || range.length < 0 ||
      range.length > block->range.get_end() - range.begin || block->is_freed ||
      (is_write && block->is_read_only)) [[unlikely]] {
    throw_invalid_access(block, range, access);
  }
  if (is_write && block == &image_) statics_.make_private_copy();
  return *block;
}

void AddressSpace::check_mapped(const MemoryBlock& block, ByteRange range,
                                AccessKind access) const {
  if (&block != &foreign_) return;
  const Address page = range.begin - range.begin % sysconf(_SC_PAGESIZE);
  if (msync(to_pointer(page), range.get_end() - page, MS_ASYNC) != 0) {
    throw_invalid_access(nullptr, range, access);
  }
}

std::string AddressSpace::describe_range(const MemoryBlock& block, ByteRange range) {
  if (block.is_paged) return fmt::format("{} bytes of {}", range.length, block.name);
  const Count offset = range.begin - block.range.begin;
  return fmt::format(
      "bytes [{}..{}) of {}", offset, static_cast<std::uint64_t>(range.length) + __int128_t{offset},
      block.name.empty() ? "the block allocated at " + to_string(block.allocated_at) : block.name);
}

void AddressSpace::throw_invalid_access(const MemoryBlock* block, ByteRange range,
                                        AccessKind access) const {
  const Location where = call_stack_.get_location();
  const std::string_view verb = access == AccessKind::read ? "reads" : "writes";
  if (block == nullptr) {
    const bool is_near_null = range.begin >= 0 && range.begin < min_valid_address;
    throw Fault{
        FaultKind::out_of_bounds,
        fmt::format("it {} {} bytes {}", verb, range.length,
                    is_near_null ? fmt::format("at address {}, which is an offset from NULL "
                                               "or MPI_IN_PLACE",
                                               range.begin)
                                 : "far outside every buffer"),
        where};
  }
  const std::string action = fmt::format("it {} {}", verb, describe_range(*block, range));
  if (block->is_freed) {
    throw Fault{FaultKind::out_of_bounds,
                fmt::format("{}, which was freed at {}", action, to_string(block->freed_at)),
                where};
  }
  if (access == AccessKind::write && block->is_read_only) {
    throw Fault{FaultKind::input_modified, action + ", which is read-only", where};
  }
  throw Fault{FaultKind::out_of_bounds,
              fmt::format("{}, which has {} bytes", action, block->range.length), where};
}

void AddressSpace::append_pieces(MemoryBlock& block, ByteRange range,
                                 std::vector<BlockPiece>& pieces) {
  if (block.layout.empty()) {
    pieces.push_back({&block, range, range.begin - block.range.begin});
    return;
  }
  const auto get_run_end = [](const MemoryBlock::LayoutRun& run) { return run.range.get_end(); };
  auto run = std::ranges::upper_bound(block.layout, range.begin, {}, get_run_end);
  for (Address position = range.begin; position < range.get_end();) {
    const bool is_gap = run == block.layout.end() || position < run->range.begin;
    Address end = range.get_end();
    if (run != block.layout.end())
      end = std::min(end, is_gap ? run->range.begin : get_run_end(*run));
    pieces.push_back({&block,
                      {position, end - position},
                      is_gap ? BlockPiece::gap : run->offset + position - run->range.begin});
    if (!is_gap) ++run;
    position = end;
  }
}

std::set<Address> AddressSpace::check_leaks(std::span<const Address> roots) const {
  std::set<Address> words;
  std::set<const MemoryBlock*> reachable_blocks;
  std::vector<ByteRange> unscanned_ranges{
      {from_pointer(roots.data()), static_cast<Count>(roots.size_bytes())}};
  if (statics_.has_private_copy()) unscanned_ranges.push_back(statics_.get_image().writable);
  while (!unscanned_ranges.empty()) {
    const ByteRange range = unscanned_ranges.back();
    unscanned_ranges.pop_back();
    for_each_word(range, [&](Address word) {
      if (word < min_valid_address || !words.insert(word).second) return;
      const auto entry = blocks_by_end_.upper_bound(word);
      if (entry == blocks_by_end_.end() || word < entry->second.reservation.get_begin()) return;
      const MemoryBlock& block = entry->second;
      if (reachable_blocks.insert(&block).second && block.has_host_data) {
        unscanned_ranges.push_back(
            {block.range.begin, std::min(block.range.length, mebibytes(1).value)});
      }
    });
  }
  // Addresses depend on earlier calls, so the choice among several is by size.
  const MemoryBlock* largest = nullptr;
  for (const auto& [end, block] : blocks_by_end_) {
    if (!block.name.empty() || block.is_freed || reachable_blocks.contains(&block)) continue;
    if (largest == nullptr || block.range.length > largest->range.length) largest = &block;
  }
  if (largest == nullptr) return words;
  throw Fault{FaultKind::leaked_allocation,
              fmt::format("a block of {} bytes is never freed", largest->range.length),
              largest->allocated_at};
}

}  // namespace collsim::importers
