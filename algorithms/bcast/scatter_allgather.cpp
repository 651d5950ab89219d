#include "collsim/algorithms/patterns/butterfly.hpp"
#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/algorithms/patterns/tree_blocks.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::bcast_scatter_allgather {
namespace {

// The root scatters the data down a tree, and an allgather puts it together again (van de Geijn).
// The root is sent nothing, so its buffer is only read.

Task scatter_blocks(const Comm& comm, const Blocks& blocks, Rank root, int radix) {
  return tree_scatter(comm, KnomialTree{comm, root, radix}, SubtreeBlocks::by_rank(blocks),
                      blocks[comm.rank()]);
}

// Cost: (log2(p) + p - 1) * latency + 2 * n * (p - 1) / p / bandwidth.
Task scatter_ring(Comm comm, Bcast call) {
  const Blocks blocks{call.data, comm.size()};
  co_await scatter_blocks(comm, blocks, call.root, 2);
  co_await ring_allgather(comm, blocks, PrefilledRank{call.root});
}

// Cost: 2 * log_k(p) * latency + 2 * n * (p - 1) / p / bandwidth, and a step of n for a fold.
Task scatter_multiplying(Comm comm, Bcast call, int radix) {
  const Blocks blocks{call.data, comm.size()};
  const RadixButterfly butterfly{comm, Order::far_first, radix, call.root};
  co_await scatter_blocks(comm, blocks, call.root, radix);
  co_await butterfly_allgather(comm, butterfly, blocks, PrefilledRank{call.root});
}

Task scatter_doubling(Comm comm, Bcast call) { return scatter_multiplying(comm, call, 2); }

const Registration by_ring{scatter_ring,
                           {.name = "scatter_ring",
                            .serves = {{Collective::bcast, 9, "scatter_ring_allgather"}},
                            .summary = "A binomial scatter, then a ring allgather."}};

const Registration by_doubling{
    scatter_doubling,
    {.name = "scatter_doubling",
     .serves = {{Collective::bcast, 8, "scatter_recursive_doubling_allgather"}},
     .summary = "A binomial scatter, then an allgather by recursive doubling."}};

const Registration by_teams{
    scatter_multiplying,
    {.name = "scatter_multiplying",
     .serves = {{Collective::bcast, 0, "", "sag_knomial"}},
     .summary = "A k-nomial scatter, then an allgather in teams of k ranks.",
     .parameters = {Parameter::radix(4)}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_scatter_allgather
