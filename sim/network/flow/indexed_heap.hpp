#pragma once

#include <cstdint>
#include <vector>

#include "collsim/sim/network/pool.hpp"

namespace collsim::sim {

/// A min-heap of numbered items, any of which can be changed or removed. The caller keeps the table
/// of positions (`no_id` where absent), so that heaps with no item in common can share one.
class IndexedHeap {
 public:
  using Positions = std::vector<std::uint32_t>;

  struct Entry {
    double key;
    std::uint32_t id;
  };

  bool empty() const { return entries_.empty(); }
  const Entry& top() const { return entries_.front(); }
  double key_of(std::uint32_t id, const Positions& positions) const {
    return entries_[positions[id]].key;
  }

  void set(Entry entry, Positions& positions) {
    if (positions[entry.id] != no_id) return settle(entry, positions[entry.id], positions);
    entries_.emplace_back();
    settle(entry, entries_.size() - 1, positions);
  }

  void erase(std::uint32_t id, Positions& positions) {
    const std::uint32_t hole = positions[id];
    if (hole == no_id) return;
    positions[id] = no_id;
    const Entry last = entries_.back();
    entries_.pop_back();
    if (hole < entries_.size()) settle(last, hole, positions);
  }

 private:
  void settle(Entry entry, std::size_t hole, Positions& positions) {
    const auto put = [&](Entry moved) {
      entries_[hole] = moved;
      positions[moved.id] = static_cast<std::uint32_t>(hole);
    };
    for (; hole > 0 && entry.key < entries_[(hole - 1) / 2].key; hole = (hole - 1) / 2) {
      put(entries_[(hole - 1) / 2]);
    }
    for (std::size_t child = 2 * hole + 1; child < entries_.size(); child = 2 * hole + 1) {
      if (child + 1 < entries_.size()) child += entries_[child + 1].key < entries_[child].key;
      if (entry.key <= entries_[child].key) break;
      put(entries_[child]);
      hole = child;
    }
    put(entry);
  }

  std::vector<Entry> entries_;
};

}  // namespace collsim::sim
