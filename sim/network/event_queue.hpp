#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace collsim::sim {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// The latest time that counts as the same instant. Sums that are equal on paper differ in their
/// last bits, and treating them apart would multiply the work.
inline double same_instant_until(double time) { return time * (1 + 0x1p-40); }

/// Items ordered by time, kept as in patience sorting: each joins the sorted queue that ends latest
/// without ending after it. Items with the same delay come in order, so there are no more queues
/// than distinct delays, and only the queues' heads need a heap.
template <class Item>
class EventQueue {
 public:
  void add(double when, Item item) {
    const std::size_t index = queue_for(when);
    if (index == ends_.size()) open_queue(when);
    ends_[index] = when;
    queues_[index].entries.emplace_back(when, item);
  }

  double next() const { return heads_.front().when; }

  /// Removes the items up to `limit`, which is finite, and passes them to `visit`, which must not
  /// add any. Returns the latest of their times, or zero.
  template <class Visit>
  double take_until(double limit, Visit visit) {
    double latest = 0;
    while (next() <= limit) {
      Queue& queue = queues_[heads_.front().queue];
      const auto end = queue.entries.end();
      auto entry = queue.entries.begin() + queue.taken;
      for (; entry != end && entry->first <= limit; ++entry) visit(entry->second);
      latest = std::max(latest, entry[-1].first);
      queue.taken = entry - queue.entries.begin();
      if (entry == end) {
        queue.entries.clear();
        queue.taken = 0;
        remove_first_head();
        continue;
      }
      replace_first_head({entry->first, heads_.front().queue});
      if (queue.taken > 2 * (end - entry) + 64) {
        queue.entries.erase(queue.entries.begin(), entry);
        queue.taken = 0;
      }
    }
    while (!ends_.empty() && ends_.back() <= limit) ends_.pop_back();
    return latest;
  }

 private:
  struct Queue {
    std::vector<std::pair<double, Item>> entries;
    std::ptrdiff_t taken = 0;
  };

  struct Head {
    double when;
    std::size_t queue;
  };

  /// A binary search with no branch to mispredict.
  std::size_t queue_for(double when) const {
    if (ends_.empty()) return 0;
    std::size_t first = 0;
    for (std::size_t count = ends_.size(); count > 1; count -= count / 2) {
      first += ends_[first + count / 2 - 1] > when ? count / 2 : 0;
    }
    return first + (ends_[first] > when);
  }

  [[gnu::noinline]] void open_queue(double when) {
    if (ends_.size() == queues_.size()) queues_.emplace_back();
    heads_.emplace_back();
    std::size_t hole = heads_.size() - 1;
    for (; hole > 0 && when < heads_[(hole - 1) / 2].when; hole = (hole - 1) / 2) {
      heads_[hole] = heads_[(hole - 1) / 2];
    }
    heads_[hole] = {when, ends_.size()};
    ends_.push_back(when);
  }

  void remove_first_head() {
    const Head last = heads_.back();
    heads_.pop_back();
    replace_first_head(last);
  }

  void replace_first_head(Head head) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < heads_.size(); child = 2 * hole + 1) {
      if (child + 1 < heads_.size()) child += heads_[child + 1].when < heads_[child].when;
      if (head.when <= heads_[child].when) break;
      heads_[hole] = heads_[child];
      hole = child;
    }
    heads_[hole] = head;
  }

  /// The last time in each queue that is in use. They fall, so queues run out from the back.
  std::vector<double> ends_;
  std::vector<Queue> queues_;
  /// A heap, with one more entry that never comes.
  std::vector<Head> heads_{{never, 0}};
};

}  // namespace collsim::sim
