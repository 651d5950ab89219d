#include "collsim/algorithms/patterns/tree_blocks.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::scatter_knomial {
namespace {

// Each rank gets the blocks of its subtree in one message, and scatters them to its children.
// Cost: ceil(log_k(p)) * latency + (p - 1) * block / bandwidth.
Task knomial(Comm comm, Scatter call, int radix) {
  const KnomialTree tree{comm, call.root, radix};
  const SubtreeBlocks blocks = comm.rank() == call.root
                                   ? SubtreeBlocks::by_rank(call.input)
                                   : SubtreeBlocks::of_equal(comm, tree, call.output);
  return tree_scatter(comm, tree, blocks, call.output);
}

Task binomial(Comm comm, Scatter call) { return knomial(comm, call, 2); }

// The same after the lengths have gone up the tree, for up to log2(p) more latencies.
Task binomial_with_counts(Comm comm, Scatter call) {
  const KnomialTree tree{comm, call.root, 2};
  SubtreeBlocks blocks = SubtreeBlocks::by_rank(call.input);
  SubtreeLengths lengths;
  if (comm.rank() != call.root) {
    co_await lengths.learn(comm, tree, call.output);
    blocks = lengths.blocks(comm, tree, call.output);
  }
  co_await tree_scatter(comm, tree, blocks, call.output);
}

const Registration any_radix{
    knomial,
    {.name = "knomial",
     .serves = {{Collective::scatter}},
     .summary = "Bundles of blocks are split on their way down a k-nomial tree.",
     .parameters = {Parameter::radix(4)}}};

const Registration radix_two{
    binomial,
    {.name = "binomial",
     .serves = {{Collective::scatter, 2, "binomial"}},
     .summary = "Bundles of blocks are halved on their way down a binomial tree."}};

const Registration any_blocks{
    binomial_with_counts,
    {.name = "binomial",
     .serves = {{Collective::scatterv}},
     .summary = "The counts go up a binomial tree, and then bundles of blocks go down it."}};

}  // namespace
}  // namespace collsim::algorithms::scatter_knomial
