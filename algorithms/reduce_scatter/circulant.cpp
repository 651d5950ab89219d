#include "collsim/algorithms/patterns/circulant.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_circulant {
namespace {

// A rank sends the far half of the blocks that it still has to the first rank that owns one of
// them. That is optimal in rounds and in volume for any number of ranks, with no fold (Träff,
// 2024).
// Cost: ceil(log2(p)) * latency + (p - 1) * block / bandwidth, and a copy of p blocks.
Task circulant(Comm comm, ReduceScatter call) {
  const Rotation blocks{comm, call.input};
  blocks.load(comm, call.input.whole());
  co_await circulant_reduce_scatter(comm, blocks);
  comm.copy(blocks.range(0, 1), call.output);
}

const Registration registration{
    circulant,
    {.name = "circulant",
     .serves = {{Collective::reduce_scatter}, {Collective::reduce_scatter_block}},
     .summary = "A rank passes half of its sums to the ranks p/2, p/4, ... ahead, for any p.",
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_circulant
