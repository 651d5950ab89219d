#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace collsim::sim {

inline constexpr std::uint32_t no_id = std::numeric_limits<std::uint32_t>::max();

/// Records named by small numbers, which are reused. A record keeps its contents when released.
template <class Record>
class Pool {
 public:
  std::uint32_t acquire() {
    if (free_count_ > 0) return free_[--free_count_];
    if (fresh_ == free_.size()) grow();
    return fresh_++;
  }

  void release(std::uint32_t id) {
    free_[free_count_++] = id;
    // Starting again from zero keeps the next batch of records in order in memory.
    if (free_count_ == fresh_) free_count_ = fresh_ = 0;
  }

  bool empty() const { return fresh_ == 0; }

  Record& operator[](std::uint32_t id) { return records_[id]; }
  const Record& operator[](std::uint32_t id) const { return records_[id]; }

  /// One more than the highest number given out so far.
  std::uint32_t extent() const { return static_cast<std::uint32_t>(free_.size()); }

 private:
  [[gnu::noinline]] void grow() {
    records_.emplace_back();
    free_.emplace_back();
  }

  std::vector<Record> records_;
  std::vector<std::uint32_t> free_;
  std::uint32_t free_count_ = 0;
  /// No number from here on is in use or in `free_`.
  std::uint32_t fresh_ = 0;
};

}  // namespace collsim::sim
