#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace collsim {

class Endpoint;

/// The path to a branch of `together`, in octal digits. Each of a level's first seven branches adds
/// one digit from 1 to 7; a later one adds a two-digit number and then a 0.
using BranchId = std::uint16_t;

inline constexpr BranchId main_branch_id = 0;
inline constexpr int max_branches = 64;
inline constexpr int one_digit_branch_count = 7;
inline constexpr int branch_id_count = 1 << 15;

constexpr int make_branch_id(BranchId parent, int branch) {
  if (branch < one_digit_branch_count) return parent << 3 | (branch + 1);
  return parent << 9 | (branch - one_digit_branch_count + 1) << 3;
}
constexpr BranchId get_parent_branch_id(BranchId branch_id) {
  return static_cast<BranchId>(branch_id >> (branch_id % 8 != 0 ? 3 : 9));
}

/// One line of control on a rank: a stack of coroutines, of which only the top can run.
struct CoroutineStack {
  std::coroutine_handle<> top;
  Endpoint* endpoint = nullptr;
  CoroutineStack* parent = nullptr;
  CoroutineStack* next_ready = nullptr;
  int awaited = 0;  ///< The transfers and branches that keep it from running.
  BranchId branch_id = main_branch_id;
  bool waits_for_any = false;  ///< The first of its transfers to complete makes it ready.
};

/// What an algorithm returns. It does nothing until it is awaited; a default one does nothing at
/// all.
///
/// Entering and leaving a task only moves the stack's top, and the endpoint resumes that from a
/// loop: symmetric transfer would grow the stack under sanitizers.
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    struct Return : std::suspend_always {
      static void await_suspend(Handle self) noexcept {
        self.promise().stack->top = self.promise().caller;
      }
    };

    Task get_return_object() { return Task{Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Return final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() const noexcept;

    static void* operator new(std::size_t size);
    static void operator delete(void* frame, std::size_t size) noexcept;

    CoroutineStack* stack = nullptr;
    std::coroutine_handle<> caller;
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_{std::exchange(other.handle_, {})} {}
  Task& operator=(Task other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// Makes this the top of `stack`. It returns to whatever was the top before.
  void push_onto(CoroutineStack& stack) const {
    if (!handle_) return;
    handle_.promise().stack = &stack;
    handle_.promise().caller = std::exchange(stack.top, handle_);
  }

  bool await_ready() const { return !handle_ || handle_.done(); }
  void await_suspend(Handle caller) const { push_onto(*caller.promise().stack); }
  void await_resume() const {}

 private:
  explicit Task(Handle handle) : handle_{handle} {}

  Handle handle_;
};

}  // namespace collsim
