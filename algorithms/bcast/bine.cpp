#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::bcast_bine {
namespace {

// The ranks that have the data double in each step, as in a binomial tree, over shorter hops.
// Cost: ceil(log2(p)) * (latency + n / bandwidth).
Task bine(Comm comm, Bcast call, Bytes segment) {
  return tree_bcast(comm, BineTree{comm, call.root}, call.data, segment);
}

const Registration registration{
    bine,
    {.name = "bine",
     .serves = {{Collective::bcast}},
     .summary = "A binomial tree over the distances ..., 11, 5, 3, 1, 1.",
     .parameters = {Parameter::segment(Bytes{})}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_bine
