#include "collsim/algorithms/patterns/ring.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_ring {
namespace {

// The vector is cut into p blocks. Each goes around the ring once to be added up, and once more to
// be handed out. No algorithm sends less (Patarasuk and Yuan, 2009).
// Cost: 2 * (p - 1) * (latency + n / p / bandwidth).
Task segmented_ring(Comm comm, Allreduce call, Bytes segment) {
  const Blocks sums{call.output, comm.size()};
  co_await ring_reduce_scatter(comm, call.input, sums[comm.rank()], segment);
  co_await ring_allgather(comm, sums);
}

// Segments save scratch, for p - 1 more latencies each. This takes the blocks whole.
Task ring(Comm comm, Allreduce call) { return segmented_ring(comm, call, Bytes{}); }

const Registration whole{
    ring,
    {.name = "ring",
     .serves = {{Collective::allreduce, 4, "", "ring"}},
     .summary = "A ring reduce-scatter, then a ring allgather: 2(p - 1) steps of n/p.",
     .needs = {commutative_op},
     .same_bits = true}};

const Registration segmented{
    segmented_ring,
    {.name = "segmented_ring",
     .serves = {{Collective::allreduce, 5}},
     .summary = "The ring, reducing one segment of every block in each lap.",
     .parameters = {Parameter::segment(mebibytes(1))},
     .needs = {commutative_op},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_ring
