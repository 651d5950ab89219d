#pragma once

#include <array>
#include <map>
#include <memory>
#include <tuple>

#include "collsim/sim/executor/observer.hpp"

namespace collsim::verify {

/// One rank's sends, or its receives, that have not been waited for. The first few are scanned,
/// and the rest are searched, so that neither a ring nor a linear all-to-all is slow.
class InFlight {
 public:
  void add(const sim::Message& message) {
    if (few_count_ < few_.size()) {
      few_[few_count_++] = &message;
      return;
    }
    if (!many_) many_ = std::make_unique<Many>();
    many_->messages.emplace(key_of(message), &message);
    many_->longest = std::max(many_->longest, message.slice.bytes().value);
  }

  void remove(const sim::Message& message) {
    for (std::size_t i = 0; i < few_count_; ++i) {
      if (few_[i] != &message) continue;
      few_[i] = few_[--few_count_];
      return;
    }
    many_->messages.erase(key_of(message));
    if (many_->messages.empty()) many_.reset();
  }

  const sim::Message* overlapping(const Slice& slice) const {
    for (std::size_t i = 0; i < few_count_; ++i) {
      if (few_[i]->slice.overlaps(slice)) return few_[i];
    }
    if (!many_) return nullptr;
    auto next =
        many_->messages.lower_bound({slice.buffer, slice.byte_offset() - many_->longest + 1, 0});
    const Key past{slice.buffer, slice.byte_end(), 0};
    for (; next != many_->messages.end() && next->first < past; ++next) {
      if (next->second->slice.overlaps(slice)) return next->second;
    }
    return nullptr;
  }

 private:
  using Key = std::tuple<BufferId, Count, std::uintptr_t>;
  struct Many {
    std::map<Key, const sim::Message*> messages;
    Count longest = 0;
  };

  static Key key_of(const sim::Message& message) {
    return {message.slice.buffer, message.slice.byte_offset(),
            reinterpret_cast<std::uintptr_t>(&message)};
  }

  std::array<const sim::Message*, 4> few_{};
  std::size_t few_count_ = 0;
  std::unique_ptr<Many> many_;
};

}  // namespace collsim::verify
