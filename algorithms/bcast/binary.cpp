#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::bcast_binary {
namespace {

// Cost: with s segments, about (log2(p) + s - 1) * (latency + 2 * n / s / bandwidth).
Task binary(Comm comm, Bcast call, Bytes segment) {
  return tree_bcast(comm, level_order_tree(comm, call.root), call.data, segment);
}

const Registration registration{binary,
                                {.name = "binary",
                                 .serves = {{Collective::bcast, 5}},
                                 .summary = "Segments flow down a binary tree.",
                                 .parameters = {Parameter::segment(kibibytes(64))}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_binary
