#pragma once

#include <cstdint>
#include <optional>

#include <tsl/robin_map.h>

#include "collsim/support/mix.hpp"
#include "collsim/workloads/graph/paged_array.hpp"

namespace collsim::workloads {

/// Maps the names of one rank's operations to their indices. Names are nearly always numbered
/// consecutively, so only one entry for each 64 consecutive keys is held in memory.
class IndexTable {
 public:
  /// False if `key` already has an index.
  bool add_index(std::uint64_t key, std::uint32_t index) {
    const std::size_t run = runs_.try_emplace(key / run_length, runs_.size()).first->second;
    std::uint32_t& entry = entries_[run * run_length + key % run_length];
    if (entry != 0) return false;
    entry = index + 1;
    return true;
  }

  std::optional<std::uint32_t> find_index(std::uint64_t key) {
    const auto run = runs_.find(key / run_length);
    if (run == runs_.end()) return std::nullopt;
    const std::uint32_t entry = entries_[run->second * run_length + key % run_length];
    return entry != 0 ? std::optional{entry - 1} : std::nullopt;
  }

 private:
  static constexpr std::size_t run_length = 64;

  struct Hash {
    std::size_t operator()(std::uint64_t key) const { return mix(0, key); }
  };

  tsl::robin_map<std::uint64_t, std::size_t, Hash> runs_;
  PagedArray<std::uint32_t> entries_;  ///< Each is an index plus one, or 0.
};

}  // namespace collsim::workloads
