#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/together.hpp"

namespace collsim::algorithms::allreduce_double_binary_tree {
namespace {

Task up_and_down(Comm comm, Allreduce call, int which, Bytes segment) {
  const BinaryTree tree = double_tree(comm, 0, which);
  const Slice input = Blocks{call.input, 2}[which];
  const Slice output = Blocks{call.output, 2}[which];
  co_await tree_reduce(comm, tree, Reduce{input, output, 0}, segment);
  co_await tree_bcast(comm, tree, output, segment);
}

// Each half of the vector is reduced up a binary tree and broadcast down it. A leaf of one tree is
// an inner node of the other, so every rank sends and receives at full rate.
// Cost: with s segments in a half, about 2 * (log2(p) + s) * (latency + n / s / bandwidth).
Task double_binary_tree(Comm comm, Allreduce call, Bytes segment) {
  return together(comm, up_and_down(comm, call, 0, segment), up_and_down(comm, call, 1, segment));
}

const Registration registration{
    double_binary_tree,
    {.name = "double_binary_tree",
     .serves = {{Collective::allreduce, 0, "", "dbt"}},
     .summary = "Each half of the vector goes up and down one of two complementary binary trees.",
     .parameters = {Parameter::segment(kibibytes(64))},
     .needs = {commutative_op},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_double_binary_tree
