#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::bcast_knomial {
namespace {

// In each step, every rank that has the data passes it to k - 1 that do not.
// Cost: ceil(log_k(p)) * (latency + (k - 1) * n / bandwidth).
Task knomial(Comm comm, Bcast call, int radix, Bytes segment) {
  return tree_bcast(comm, KnomialTree{comm, call.root, radix}, call.data, segment);
}

Task binomial(Comm comm, Bcast call, Bytes segment) { return knomial(comm, call, 2, segment); }

// The root sends to all at once.
// Cost: latency + (p - 1) * n / bandwidth.
Task linear(Comm comm, Bcast call, Bytes segment) {
  return tree_bcast(comm, flat_tree(comm, call.root), call.data, segment);
}

const Registration any_radix{
    knomial,
    {.name = "knomial",
     .serves = {{Collective::bcast}},
     .summary = "Every rank that has the data passes it to k - 1 more in each step.",
     .parameters = {Parameter::radix(4), Parameter::segment(Bytes{})}}};

const Registration radix_two{binomial,
                             {.name = "binomial",
                              .serves = {{Collective::bcast, 0, "binomial"}},
                              .summary = "The ranks that have the data double in each step.",
                              .parameters = {Parameter::segment(Bytes{})}}};

const Registration flat{linear,
                        {.name = "linear",
                         .serves = {{Collective::bcast, 1}},
                         .summary = "The root sends to every rank at once.",
                         .parameters = {Parameter::segment(Bytes{})}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_knomial
