#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_bine {
namespace {

// The ranks that hold a partial sum halve in each step, as in a binomial tree, over shorter hops.
// Cost: ceil(log2(p)) * (latency + n / bandwidth).
Task bine(Comm comm, Reduce call, Bytes segment) {
  return tree_reduce(comm, BineTree{comm, call.root}, call, segment);
}

const Registration registration{
    bine,
    {.name = "bine",
     .serves = {{Collective::reduce}},
     .summary = "A binomial tree over the distances 1, 1, 3, 5, 11, ...",
     .parameters = {Parameter::segment(Bytes{})},
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_bine
