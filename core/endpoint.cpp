#include "collsim/core/endpoint.hpp"

#include <limits>

#include "collsim/core/call/step_limiter.hpp"

namespace collsim {

void Endpoint::reset(const CallContext& context) {
  task_ = {};
  context_ = &context;
  dispatcher_ = nullptr;
  step_count_ = 0;
  has_ended_in_error_ = false;
  main_ = CoroutineStack{.endpoint = this};
  current_ = &main_;
  first_ready_ = nullptr;
}

void Endpoint::count_limited_step(Location where) {
  if (step_count_ < std::numeric_limits<std::uint32_t>::max()) ++step_count_;
  context_->step_limiter->count_step(step_count_, where);
}

void Endpoint::spawn(const Task& task, CoroutineStack& stack, BranchId branch_id) {
  spawn_apart(task, stack, branch_id);
  stack.parent = current_;
  ++current_->awaited;
}

void Endpoint::spawn_apart(const Task& task, CoroutineStack& stack, BranchId branch_id) {
  stack = CoroutineStack{.endpoint = this, .branch_id = branch_id};
  task.push_onto(stack);
  make_ready(stack);
}

void Endpoint::fail(CoroutineStack& stack, std::exception_ptr failure) noexcept {
  failure_ = std::move(failure);
  ++stack.awaited;
}

void Endpoint::finish(CoroutineStack& stack) {
  if (stack.parent != nullptr) {
    count_down(*stack.parent);
  } else if (&stack == &main_) {
    task_ = {};
  }
}

void Endpoint::rethrow_failure() {
  first_ready_ = nullptr;
  std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace collsim
