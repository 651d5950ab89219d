#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_binary {
namespace {

// Each rank adds its two children's segments to its own, and passes the sum up.
// Cost: with s segments, about (log2(p) + s - 1) * (latency + 2 * n / s / bandwidth).
Task binary(Comm comm, Reduce call, Bytes segment) {
  return tree_reduce(comm, level_order_tree(comm, call.root), call, segment);
}

// The same over a tree that keeps rank order. Its top is the last rank, which passes the result on.
Task in_order_binary(Comm comm, Reduce call, Bytes segment) {
  return tree_reduce(comm, in_order_tree(comm), call, segment);
}

const Registration any_order{binary,
                             {.name = "binary",
                              .serves = {{Collective::reduce, 4}},
                              .summary = "Segments flow up a binary tree.",
                              .parameters = {Parameter::segment(kibibytes(64))},
                              .needs = {commutative_op}}};

const Registration in_order{in_order_binary,
                            {.name = "in_order_binary",
                             .serves = {{Collective::reduce, 6}},
                             .summary = "Segments flow up a binary tree that keeps rank order, to "
                                        "the last rank and on to the root.",
                             .parameters = {Parameter::segment(kibibytes(64))}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_binary
