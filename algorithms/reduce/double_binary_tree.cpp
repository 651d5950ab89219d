#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/together.hpp"

namespace collsim::algorithms::reduce_double_binary_tree {
namespace {

// Each half of the vector flows up a binary tree. A leaf of one tree is an inner node of the other,
// so every rank sends and receives at full rate.
// Cost: with s segments in a half, about (log2(p) + s) * (latency + n / s / bandwidth).
Task double_binary_tree(Comm comm, Reduce call, Bytes segment) {
  const auto up = [&](int which) {
    const Reduce half{Blocks{call.input, 2}[which], Blocks{call.output, 2}[which], call.root};
    return tree_reduce(comm, double_tree(comm, call.root, which), half, segment);
  };
  return together(comm, up(0), up(1));
}

const Registration registration{
    double_binary_tree,
    {.name = "double_binary_tree",
     .serves = {{Collective::reduce, 0, "", "dbt"}},
     .summary = "Each half flows up one of two complementary binary trees.",
     .parameters = {Parameter::segment(kibibytes(64))},
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_double_binary_tree
