#include "collsim/algorithms/patterns/ring.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_ring {
namespace {

// In each step a rank forwards the block that it received last.
// Cost: (p - 1) * (latency + block / bandwidth).
Task ring(Comm comm, Allgather call) {
  comm.copy(call.input, call.output[comm.rank()]);
  co_await ring_allgather(comm, call.output);
}

const Registration registration{
    ring,
    {.name = "ring",
     .serves = {{Collective::allgather, 4, "ring", "ring"},
                {Collective::allgatherv, 3, "ring", "ring"}},
     .summary = "Each block travels once around the ring, in p - 1 steps."}};

}  // namespace
}  // namespace collsim::algorithms::allgather_ring
