#include "collsim/algorithms/patterns/tree.hpp"

#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::barrier_tree {
namespace {

// Word goes up a tree to rank 0 and comes back down. Children are awaited oldest first.
// Cost: 2 * ceil(log_k(p)) * latency.
Task tree(Comm comm, Barrier /*call*/, int radix) {
  const KnomialTree shape{comm, 0, radix};
  co_await fan_in(comm, shape);
  co_await fan_out(comm, shape);
}

// Every rank tells rank 0, which then releases them all.
// Cost: 2 * latency, and 2 * (p - 1) messages at rank 0.
Task linear(Comm comm, Barrier call) { return tree(comm, call, std::max(comm.size(), 2)); }

const Registration any_radix{tree,
                             {.name = "tree",
                              .serves = {{Collective::barrier, 6}},
                              .summary = "Word goes up a k-nomial tree and back down.",
                              .parameters = {Parameter::radix(2)}}};

const Registration flat{
    linear,
    {.name = "linear",
     .serves = {{Collective::barrier, 1}},
     .summary =
         "Every rank tells rank 0, which awaits them oldest first and then releases them all."}};

}  // namespace
}  // namespace collsim::algorithms::barrier_tree
