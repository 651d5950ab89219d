#include "collsim/importers/c/address_pool.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include <sys/mman.h>

namespace collsim::importers {
namespace {

constexpr int min_size_class = 7;
constexpr int max_size_class = 44;

class AddressPool {
 public:
  struct Slot {
    Address begin;
    bool is_dirty;
  };

  Slot take_slot(int size_class) {
    const std::scoped_lock lock{mutex_};
    SizeClass& slots = size_classes_[size_class];
    if (!slots.free_slots.empty()) {
      const Slot slot = slots.free_slots.back();
      slots.free_slots.pop_back();
      return slot;
    }
    const Address size = Address{1} << size_class;
    if (slots.next == slots.end) {
      const Address mapping_size = std::max(size, mebibytes(256).value);
      slots.next = map_region(mapping_size);
      slots.end = slots.next + mapping_size;
    }
    return {std::exchange(slots.next, slots.next + size), false};
  }

  void return_slot(int size_class, Slot slot) {
    const std::scoped_lock lock{mutex_};
    size_classes_[size_class].free_slots.push_back(slot);
  }

  bool contains(Address address) {
    const std::scoped_lock lock{mutex_};
    const auto region = region_begins_by_end_.upper_bound(address);
    return region != region_begins_by_end_.end() && region->second <= address;
  }

 private:
  struct SizeClass {
    std::vector<Slot> free_slots;
    Address next = 0;
    Address end = 0;
  };

  Address map_region(Address size) {
    void* region = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED) throw std::bad_alloc{};
    // One written byte must not cost a huge page.
    madvise(region, size, MADV_NOHUGEPAGE);
    region_begins_by_end_.emplace(from_pointer(region) + size, from_pointer(region));
    return from_pointer(region);
  }

  std::mutex mutex_;
  std::array<SizeClass, max_size_class + 1> size_classes_;
  std::map<Address, Address> region_begins_by_end_;
};

AddressPool& get_address_pool() {
  // Never destroyed, since a static object may still own a reservation at exit.
  static AddressPool& pool = *new AddressPool;
  return pool;
}

}  // namespace

Reservation::Reservation(Bytes size) {
  const int size_class =
      std::max<int>(std::bit_width(static_cast<std::uint64_t>(std::max<Count>(size.value, 1) - 1)),
                    min_size_class);
  if (size_class > max_size_class) throw std::bad_alloc{};
  const AddressPool::Slot slot = get_address_pool().take_slot(size_class);
  begin_ = slot.begin;
  size_class_ = static_cast<std::uint8_t>(size_class);
  is_dirty_ = slot.is_dirty;
}

Reservation::~Reservation() {
  if (begin_ != 0) get_address_pool().return_slot(size_class_, {begin_, is_dirty_});
}

void Reservation::fill_with_zeros() {
  if (!std::exchange(is_dirty_, false)) return;
  const Address size = get_end() - begin_;
  if (size <= kibibytes(64).value) {
    std::memset(to_pointer(begin_), 0, size);
  } else {
    madvise(to_pointer(begin_), size, MADV_DONTNEED);
  }
}

bool is_in_address_pool(Address address) { return get_address_pool().contains(address); }

}  // namespace collsim::importers
