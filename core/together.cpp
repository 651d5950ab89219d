#include "collsim/core/together.hpp"

#include <fmt/core.h>

namespace collsim {

void Branches::add(Task task, Location where) {
  if (count_ == max_branches) {
    throw Fault{FaultKind::misuse,
                fmt::format("the branch count exceeds the limit of {}", max_branches), where};
  }
  if (make_branch_id(endpoint_->current_stack().branch_id, count_) >= branch_id_count) {
    throw Fault{FaultKind::misuse,
                "branches are nested more than 5 deep, where a level with more than 7 counts as 3",
                where};
  }
  if (count_ < one_digit_branch_count) {
    first_tasks_[count_] = std::move(task);
  } else {
    later_tasks_.resize(count_ - one_digit_branch_count);
    later_tasks_.push_back(std::move(task));
  }
  ++count_;
}

// The stacks are in the coroutine's frame, which stays small for the usual few branches.
template <int capacity>
Task Branches::run_on_stacks() {
  const BranchId branch_id = endpoint_->current_stack().branch_id;
  const int count = std::exchange(count_, 0);
  std::array<CoroutineStack, capacity> stacks;
  endpoint_->on_fork(branch_id, count);
  for (int branch = 0; branch < count; ++branch) {
    const Task& task = branch < one_digit_branch_count
                           ? first_tasks_[branch]
                           : later_tasks_[branch - one_digit_branch_count];
    endpoint_->spawn(task, stacks[branch],
                     static_cast<BranchId>(make_branch_id(branch_id, branch)));
  }
  co_await std::suspend_always{};
  endpoint_->on_join(branch_id, count);
}

Task Branches::run() {
  return count_ <= one_digit_branch_count ? run_on_stacks<one_digit_branch_count>()
                                          : run_on_stacks<max_branches>();
}

Task together(Comm comm, Task first, Task second) {
  Branches branches{comm};
  branches.add(std::move(first));
  branches.add(std::move(second));
  co_await branches.run();
}

}  // namespace collsim
