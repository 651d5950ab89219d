#include "collsim/algorithms/patterns/tree_blocks.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::gather_knomial {
namespace {

// Each rank collects the blocks of its subtree, and passes them up in one message.
// Cost: ceil(log_k(p)) * latency + (p - 1) * block / bandwidth.
Task knomial(Comm comm, Gather call, int radix) {
  const KnomialTree tree{comm, call.root, radix};
  const SubtreeBlocks blocks = comm.rank() == call.root
                                   ? SubtreeBlocks::by_rank(call.output)
                                   : SubtreeBlocks::of_equal(comm, tree, call.input);
  return tree_gather(comm, tree, blocks, call.input);
}

Task binomial(Comm comm, Gather call) { return knomial(comm, call, 2); }

// The same after the lengths have gone up the tree, for up to log2(p) more latencies.
Task binomial_with_counts(Comm comm, Gather call) {
  const KnomialTree tree{comm, call.root, 2};
  SubtreeBlocks blocks = SubtreeBlocks::by_rank(call.output);
  SubtreeLengths lengths;
  if (comm.rank() != call.root) {
    co_await lengths.learn(comm, tree, call.input);
    blocks = lengths.blocks(comm, tree, call.input);
  }
  co_await tree_gather(comm, tree, blocks, call.input);
}

const Registration any_radix{knomial,
                             {.name = "knomial",
                              .serves = {{Collective::gather, 0, "", "knomial"}},
                              .summary = "Blocks are bundled on their way up a k-nomial tree.",
                              .parameters = {Parameter::radix(4)}}};

const Registration radix_two{binomial,
                             {.name = "binomial",
                              .serves = {{Collective::gather, 2, "binomial"}},
                              .summary = "Blocks are bundled on their way up a binomial tree."}};

const Registration any_blocks{
    binomial_with_counts,
    {.name = "binomial",
     .serves = {{Collective::gatherv}},
     .summary = "The counts go up a binomial tree, and then the bundled blocks."}};

}  // namespace
}  // namespace collsim::algorithms::gather_knomial
