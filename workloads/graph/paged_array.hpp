#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "collsim/workloads/graph/temporary_file.hpp"

namespace collsim::workloads {

/// An array of any length, whose elements start as zero bytes. It caches a few pages, and keeps the
/// others in a temporary file. The cache grows only if accesses are so scattered that it thrashes.
template <class Value>
class PagedArray {
  static_assert(std::is_trivially_copyable_v<Value>);

 public:
  /// The reference is valid until the next call.
  Value& operator[](std::size_t index) {
    const std::size_t number = index / page_length;
    if (number >= pages_.size() || !pages_[number]) [[unlikely]]
      load_page(number);
    return (*pages_[number])[index % page_length];
  }

  /// Leaves the cache as it is.
  void copy_values(std::size_t first, std::span<Value> values) const {
    while (!values.empty()) {
      const std::size_t number = first / page_length;
      const std::span part =
          values.first(std::min(values.size(), page_length - first % page_length));
      if (number < pages_.size() && pages_[number]) {
        std::copy_n(pages_[number]->begin() + first % page_length, part.size(), part.begin());
      } else {
        file_.read_bytes(first * sizeof(Value), std::as_writable_bytes(part));
      }
      first += part.size();
      values = values.subspan(part.size());
    }
  }

 private:
  static constexpr std::size_t page_length = std::bit_floor(32768 / sizeof(Value));
  static constexpr std::size_t max_loads_per_page = 8;
  using Page = std::array<Value, page_length>;

  [[gnu::noinline]] void load_page(std::size_t number) {
    pages_.resize(std::max(pages_.size(), number + 1));
    if (++load_count_ > max_loads_per_page * pages_.size()) {
      capacity_ *= 2;
      load_count_ = 0;
    }
    std::unique_ptr<Page> page;
    if (cached_numbers_.size() < capacity_) {
      page = std::make_unique_for_overwrite<Page>();
    } else {
      const std::size_t oldest = cached_numbers_.front();
      file_.write_bytes(oldest * sizeof(Page), std::as_bytes(std::span{*pages_[oldest]}));
      page = std::move(pages_[oldest]);
      cached_numbers_.pop_front();
    }
    file_.read_bytes(number * sizeof(Page), std::as_writable_bytes(std::span{*page}));
    pages_[number] = std::move(page);
    cached_numbers_.push_back(number);
  }

  std::vector<std::unique_ptr<Page>> pages_;  ///< Null unless cached.
  std::deque<std::size_t> cached_numbers_;    ///< The oldest first.
  std::size_t capacity_ = 16;
  std::size_t load_count_ = 0;
  TemporaryFile file_;
};

}  // namespace collsim::workloads
