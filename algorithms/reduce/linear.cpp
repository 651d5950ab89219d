#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_linear {
namespace {

// The root takes in one vector after another.
// Cost: (p - 1) * (latency + n / bandwidth).
Task linear(Comm comm, Reduce call) {
  return tree_reduce(comm, flat_tree(comm, call.root).in_turn(), call, Bytes{});
}

const Registration registration{
    linear,
    {.name = "linear",
     .serves = {{Collective::reduce, 1}},
     .summary = "The root receives and adds one vector after another."}};

}  // namespace
}  // namespace collsim::algorithms::reduce_linear
