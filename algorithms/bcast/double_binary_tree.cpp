#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/together.hpp"

namespace collsim::algorithms::bcast_double_binary_tree {
namespace {

// Each half of the data flows down a binary tree. A leaf of one tree is an inner node of the other,
// so every rank sends and receives at full rate.
// Cost: with s segments in a half, about (log2(p) + s) * (latency + n / s / bandwidth).
Task double_binary_tree(Comm comm, Bcast call, Bytes segment) {
  const auto down = [&](int which) {
    return tree_bcast(comm, double_tree(comm, call.root, which), Blocks{call.data, 2}[which],
                      segment);
  };
  return together(comm, down(0), down(1));
}

const Registration registration{
    double_binary_tree,
    {.name = "double_binary_tree",
     .serves = {{Collective::bcast, 0, "", "dbt"}},
     .summary = "Each half flows down one of two complementary binary trees.",
     .parameters = {Parameter::segment(kibibytes(64))}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_double_binary_tree
