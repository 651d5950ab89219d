#pragma once

#include <coroutine>
#include <cstdint>

#include "collsim/core/endpoint.hpp"

namespace collsim {

/// A send or receive that has been started, and must be waited for once.
/// A default one is already done.
class [[nodiscard]] Request {
 public:
  Request() = default;
  explicit Request(Transfer& transfer) : transfer_{&transfer}, generation_{transfer.generation} {}

  /// Uses the request up.
  Transfer* claim(Location where) const {
    if (transfer_ != nullptr && transfer_->generation++ != generation_) throw_used_twice(where);
    return transfer_;
  }

 private:
  [[noreturn]] static void throw_used_twice(Location where);

  Transfer* transfer_ = nullptr;
  std::uint32_t generation_ = 0;
};

/// Awaits a list of transfers.
class [[nodiscard]] Wait {
 public:
  Wait(Endpoint& endpoint, Transfer* first) : endpoint_{&endpoint}, first_{first} {}

  bool await_ready() const {
    CoroutineStack& stack = endpoint_->current_stack();
    for (Transfer* transfer = first_; transfer != nullptr; transfer = transfer->next) {
      if (transfer->is_complete) continue;
      transfer->waiter = &stack;
      ++stack.awaited;
    }
    return stack.awaited == 0;
  }
  void await_suspend(Task::Handle /*waiting*/) const {}
  void await_resume() {
    while (first_ != nullptr) endpoint_->release(*std::exchange(first_, first_->next));
  }

 protected:
  const Transfer* first() const { return first_; }

 private:
  Endpoint* endpoint_;
  Transfer* first_;
};

/// Awaits a control message, and gives its value.
class [[nodiscard]] WaitForInteger : public Wait {
 public:
  using Wait::Wait;

  Count await_resume() {
    const Count value = first() != nullptr ? first()->integer : 0;
    Wait::await_resume();
    return value;
  }
};

/// Requests in the order in which they were added. Make one with `Comm::requests`.
class Requests {
 public:
  explicit Requests(Endpoint& endpoint) : endpoint_{&endpoint} {}
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;

  void add(Request request, Location where = Location::current()) {
    Transfer* transfer = request.claim(where);
    if (transfer == nullptr) return;
    (size_++ == 0 ? oldest_ : newest_->next) = transfer;
    newest_ = transfer;
  }

  Count size() const { return size_; }

  /// Waits for the oldest, until no more than `left` remain.
  Wait wait_until(Count left) {
    Transfer* const first = oldest_;
    Transfer* last = nullptr;
    for (; size_ > std::max<Count>(left, 0); --size_) last = std::exchange(oldest_, oldest_->next);
    if (last == nullptr) return {*endpoint_, nullptr};
    last->next = nullptr;
    return {*endpoint_, first};
  }
  Wait wait_oldest() { return wait_until(size_ - 1); }
  Wait wait_all() {
    size_ = 0;
    return {*endpoint_, std::exchange(oldest_, nullptr)};
  }

 private:
  Endpoint* endpoint_;
  Transfer* oldest_ = nullptr;
  Transfer* newest_ = nullptr;
  Count size_ = 0;
};

}  // namespace collsim
