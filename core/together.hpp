#pragma once

#include <array>
#include <vector>

#include "collsim/core/comm.hpp"

namespace collsim {

/// Tasks that run side by side on one rank, such as the two trees of a double tree.
///
/// A branch's messages match only those of the same branch on the peer, so every rank adds its
/// branches in the same order, with `Task{}` where it has nothing to do. No branch may write what
/// another touches. There can be `max_branches`. They nest five deep, where a level with more than
/// seven counts as three.
class Branches {
 public:
  explicit Branches(Comm comm) : endpoint_{&comm.endpoint()} {}

  void add(Task task, Location where = Location::current());
  Task run();

 private:
  template <int capacity>
  Task run_on_stacks();

  Endpoint* endpoint_;
  std::array<Task, one_digit_branch_count> first_tasks_;
  std::vector<Task> later_tasks_;
  int count_ = 0;
};

/// Runs two branches.
Task together(Comm comm, Task first, Task second);

}  // namespace collsim
