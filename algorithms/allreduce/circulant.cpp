#include "collsim/algorithms/patterns/circulant.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_circulant {
namespace {

// A reduce-scatter and an allgather on a circulant graph, which are optimal in rounds and in volume
// for any number of ranks, with no fold (Träff, 2024).
// Cost: 2 * ceil(log2(p)) * latency + 2 * n * (p - 1) / p / bandwidth, and two copies of n.
Task circulant(Comm comm, Allreduce call) {
  const Rotation blocks{comm, Blocks{call.output, comm.size()}};
  blocks.load(comm, call.input);
  co_await circulant_reduce_scatter(comm, blocks);
  co_await circulant_allgather(comm, blocks);
  blocks.store(comm);
}

const Registration registration{
    circulant,
    {.name = "circulant",
     .serves = {{Collective::allreduce}},
     .summary = "A reduce-scatter and an allgather at the distances p/2, p/4, ..., for any p.",
     .needs = {commutative_op},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_circulant
