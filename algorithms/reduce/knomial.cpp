#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_knomial {
namespace {

// In each step, one rank in k collects the sums of the others. Children are awaited oldest first.
// Cost: ceil(log_k(p)) * (latency + (k - 1) * n / bandwidth).
Task knomial(Comm comm, Reduce call, int radix, Bytes segment) {
  return tree_reduce(comm, KnomialTree{comm, call.root, radix}, call, segment);
}

// With root 0, in step i a rank whose lowest set bit is i sends its sum to the rank without that
// bit, and is done. So the ranks that hold a sum halve in each step.
// Cost: ceil(log2(p)) * (latency + n / bandwidth).
Task binomial(Comm comm, Reduce call, Bytes segment) { return knomial(comm, call, 2, segment); }

const Registration any_radix{
    knomial,
    {.name = "knomial",
     .serves = {{Collective::reduce, 8, "", "knomial"}},
     .summary = "One rank in k collects the others' sums in each step, awaiting them oldest first.",
     .parameters = {Parameter::radix(4), Parameter::segment(Bytes{})}}};

const Registration radix_two{binomial,
                             {.name = "binomial",
                              .serves = {{Collective::reduce, 5, "binomial"}},
                              .summary = "The ranks that hold a partial sum halve in each step.",
                              .parameters = {Parameter::segment(Bytes{})}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_knomial
