#include "collsim/algorithms/patterns/ring.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_ring {
namespace {

// A block starts just after its owner, and every rank that it passes adds its own part.
// Cost: (p - 1) * (latency + block / bandwidth).
Task ring(Comm comm, ReduceScatter call) {
  return ring_reduce_scatter(comm, call.input, call.output);
}

const Registration registration{
    ring,
    {.name = "ring",
     .serves = {{Collective::reduce_scatter, 3, "", "ring"},
                {Collective::reduce_scatter_block, 0, "", "ring"}},
     .summary = "Each block's sum grows on its way around the ring, in p - 1 steps.",
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_ring
