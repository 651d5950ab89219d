#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_linear {
namespace {

// Rank 0 takes in one vector after another, and then sends the sum to all at once.
// Cost: p * latency + 2 * (p - 1) * n / bandwidth.
Task linear(Comm comm, Allreduce call) {
  const KnomialTree tree = flat_tree(comm, 0);
  co_await tree_reduce(comm, tree.in_turn(), Reduce{call.input, call.output, 0}, Bytes{});
  co_await tree_bcast(comm, tree, call.output, Bytes{});
}

const Registration registration{
    linear,
    {.name = "linear",
     .serves = {{Collective::allreduce, 1}},
     .summary = "Rank 0 adds up every vector itself, and sends the sum to every rank.",
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_linear
