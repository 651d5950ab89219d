#pragma once

#include <concepts>

#include "collsim/algorithms/patterns/accumulator.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/arguments.hpp"
#include "collsim/core/repeated_steps.hpp"

namespace collsim::algorithms {

/// One rank's place in a tree. The top's parent is nobody. Children are in the order in which a
/// broadcast serves them, `width()` at a time; a reduction takes them in reverse.
template <class Shape>
concept Tree = requires(const Shape tree, int index) {
  { tree.top() } -> std::same_as<Rank>;
  { tree.parent() } -> std::same_as<Rank>;
  { tree.child_count() } -> std::same_as<int>;
  { tree.child(index) } -> std::same_as<Rank>;
  { tree.width() } -> std::same_as<int>;
};

/// Signals the parent once all children have signalled.
template <Tree Shape>
Task fan_in(Comm comm, Shape tree) {
  Requests receives = comm.requests();
  for (int child = 0; child < tree.child_count(); ++child)
    receives.add(comm.start_receive(Slice{}, tree.child(child)));
  co_await receives.wait_all();
  co_await comm.send(Slice{}, tree.parent());
}

/// Signals all children once the parent has signalled.
template <Tree Shape>
Task fan_out(Comm comm, Shape tree) {
  co_await comm.receive(Slice{}, tree.parent());
  Requests sends = comm.requests();
  for (int child = 0; child < tree.child_count(); ++child)
    sends.add(comm.start_send(Slice{}, tree.child(child)));
  co_await sends.wait_all();
}

/// Passes `data` down a tree. One segment arrives while the one before goes on to the children.
template <Tree Shape>
Task tree_bcast(Comm comm, Shape tree, Slice data, Bytes segment) {
  const Segments segments{data, segment};
  Requests sends = comm.requests();
  for (const Count index : pipeline_steps(segments.count())) {
    co_await comm.receive(segments[index], tree.parent());
    for (int child = 0; child < tree.child_count(); ++child) {
      co_await sends.wait_until(tree.width() - 1);
      sends.add(comm.start_send(segments[index], tree.child(child)));
    }
  }
  co_await sends.wait_all();
}

/// Room for the sums of as many children as a rank serves at once, the last child first.
template <Tree Shape>
class ChildSums {
 public:
  ChildSums(const Comm& comm, const Shape& tree, Slice longest)
      : comm_{comm},
        tree_{tree},
        receives_{comm.requests()},
        slots_{scratch_blocks(comm, longest, std::min(tree.child_count(), tree.width()))} {}

  /// Waits for `child`'s sum, with the receives of the next few posted too.
  Wait await(int child, Count length) {
    for (int next = child - static_cast<int>(receives_.size());
         next >= 0 && receives_.size() < slots_.count(); --next)
      receives_.add(comm_.start_receive(of(next, length), tree_.child(next)));
    return receives_.wait_oldest();
  }

  Slice of(int child, Count length) const { return slots_[child % slots_.count()].first(length); }

 private:
  const Comm& comm_;
  const Shape& tree_;
  Requests receives_;
  Blocks slots_;
};

/// Reduces up a tree, segment by segment. Operands stay in rank order if every subtree holds
/// consecutive ranks. If the top is not the call's root, it passes the result on.
template <Tree Shape>
Task tree_reduce(Comm comm, Shape tree, Reduce call, Bytes segment) {
  const bool is_top = comm.rank() == tree.top();
  const bool is_root = comm.rank() == call.root;
  Slice storage = is_root ? call.output : call.input;
  if (!is_root && tree.child_count() > 0) storage = comm.scratch(call.input);
  const Segments inputs{call.input, segment};
  const Segments sums{storage, segment};
  ChildSums children{comm, tree, inputs[0]};

  Requests sends = comm.requests();
  for (const Count index : pipeline_steps(inputs.count())) {
    const Count length = inputs[index].length;
    Accumulator sum{comm, inputs[index], sums[index]};
    for (int child = tree.child_count() - 1; child >= 0; --child) {
      co_await children.await(child, length);
      sum.add(children.of(child, length), tree.child(child));
    }
    if (is_top) sum.store();
    co_await sends.wait_all();
    sends.add(comm.start_send(sum.value(), tree.parent()));
  }
  co_await sends.wait_all();

  if (is_top && !is_root) co_await comm.send(storage, call.root);
  if (is_root && !is_top) co_await comm.receive(storage, tree.top());
}

}  // namespace collsim::algorithms
