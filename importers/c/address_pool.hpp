#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "collsim/support/units.hpp"

namespace collsim::importers {

/// An address in the algorithm's view of memory. It may be invalid, so it is not a pointer.
using Address = std::intptr_t;

template <class Value>
Address from_pointer(Value* pointer) {
  return reinterpret_cast<Address>(pointer);
}
inline std::byte* to_pointer(Address address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the inverse of from_pointer.
  return reinterpret_cast<std::byte*>(address);
}

/// A range of virtual addresses from a process-wide pool. Only the pages that are written use
/// memory, so a payload buffer of any size costs none.
class Reservation {
 public:
  Reservation() = default;
  /// Of at least `size` bytes. Throws std::bad_alloc.
  explicit Reservation(Bytes size);
  Reservation(Reservation&& other) noexcept
      : begin_{std::exchange(other.begin_, 0)},
        size_class_{other.size_class_},
        is_dirty_{other.is_dirty_} {}
  Reservation& operator=(Reservation other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(size_class_, other.size_class_);
    std::swap(is_dirty_, other.is_dirty_);
    return *this;
  }
  ~Reservation();

  Address get_begin() const { return begin_; }
  Address get_end() const { return begin_ + (Address{1} << size_class_); }
  void mark_dirty() { is_dirty_ = true; }
  /// Makes every byte 0, without touching pages that were never written.
  void fill_with_zeros();

 private:
  Address begin_ = 0;
  std::uint8_t size_class_ = 0;
  bool is_dirty_ = false;
};

bool is_in_address_pool(Address address);

}  // namespace collsim::importers
