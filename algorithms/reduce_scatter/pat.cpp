#include "collsim/algorithms/patterns/packing.hpp"
#include "collsim/algorithms/patterns/shifted_trees.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_pat {
namespace {

// Parallel aggregated trees (Jeaugey, 2025): the allgather run backwards, so that the shortest hops
// come first. Messages hold the t blocks that fit the buffer; the sums are kept in a copy of the
// input.
// Cost: (log2(t) + p / t - 1) * latency + (p - 1) * block / bandwidth, and the packing.
Task pat(Comm comm, ReduceScatter call, Bytes buffer) {
  const Ring ring{comm};
  const auto trees = ShiftedTrees::within(buffer, call.input);
  const Blocks sums = comm.scratch(call.input);
  PackedExchange packed_exchange;
  comm.copy(call.input.whole(), sums.whole());
  for (int index = trees.steps() - 1; index >= 0; --index) {
    const ShiftedTrees::Step step = trees[index];
    const auto outgoing = SpacedBlocks::downstream(comm, sums, step);
    const auto kept = SpacedBlocks::upstream(comm, sums, step);
    co_await packed_exchange.exchange_and_add(comm, outgoing, ring.behind(step.distance), kept,
                                              ring.ahead(step.distance));
  }
  comm.copy(sums[comm.rank()], call.output);
}

const Registration registration{
    pat,
    {.name = "pat",
     .serves = {{Collective::reduce_scatter}, {Collective::reduce_scatter_block}},
     .summary = "Shifted binomial trees, shortest hop first, with as many blocks in a message as "
                "fit the buffer.",
     .parameters = {ShiftedTrees::buffer},
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_pat
