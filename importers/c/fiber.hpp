#pragma once

#include <vector>

#include "collsim/importers/c/address_pool.hpp"
#include "collsim/importers/c/prefetch.hpp"

namespace collsim::importers {

/// A function that can suspend itself. A suspended fiber can be destroyed: its stack is not
/// unwound, since C frames cannot be.
class Fiber {
 public:
  static constexpr Bytes stack_size = mebibytes(8);

  /// `function` must not throw. If `may_share_stack`, the fiber may run on one stack with all such
  /// fibers, and its frames are copied out while it is suspended. That avoids a page fault for each
  /// fiber and a TLB miss for each switch. Nothing may then access a suspended fiber's stack.
  Fiber(void (*function)(void*), void* argument, bool may_share_stack);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() = default;

  /// Runs the fiber until it suspends itself or its function returns.
  void resume();
  /// Only the fiber itself may call this.
  void suspend();
  bool is_finished() const { return is_finished_; }
  [[gnu::always_inline]] void prefetch_frames() const {
    const Address begin = from_pointer(saved_frames_.data());
    prefetch_range(begin, begin + std::min(std::ssize(saved_frames_), kibibytes(1).value));
  }

  Address get_stack_begin() const { return stack_end_ - stack_size.value; }
  Address get_stack_end() const { return stack_end_; }

 private:
  void enter(void* caller_context);

  std::vector<std::byte> saved_frames_;
  Address stack_end_;
  /// The fiber's while it is suspended, and its caller's while it runs. Null until it starts.
  void* other_context_ = nullptr;
  bool is_finished_ = false;
  bool shares_stack_;
  Reservation own_stack_;
  void (*function_)(void*);
  void* argument_;
  // For AddressSanitizer, which must be told of each switch.
  [[maybe_unused]] const void* caller_stack_ = nullptr;
  [[maybe_unused]] std::size_t caller_stack_size_ = 0;
};

}  // namespace collsim::importers
