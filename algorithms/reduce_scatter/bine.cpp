#include "collsim/algorithms/patterns/swing.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_bine {
namespace {

// Recursive halving over the hops of base -2, shortest first (De Sensi and others, 2025). Messages
// are contiguous, and a last step takes each block home.
// Cost: (log2(p) + 1) * latency + p * block / bandwidth, and a step of p blocks for a fold.
Task bine(Comm comm, ReduceScatter call) {
  const SwingButterfly butterfly{comm};
  co_await butterfly_reduce_scatter(comm, butterfly, call);
}

const Registration registration{
    bine,
    {.name = "bine",
     .serves = {{Collective::reduce_scatter}, {Collective::reduce_scatter_block}},
     .summary = "Pairs swap halves of what they have at the distances 1, 1, 3, 5, 11, ...",
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_bine
