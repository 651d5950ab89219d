#include "collsim/algorithms/patterns/packing.hpp"
#include "collsim/algorithms/patterns/shifted_trees.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_pat {
namespace {

// Parallel aggregated trees (Jeaugey, 2025). The distance halves and the packed message doubles,
// until its t blocks fill the buffer. From there t subtrees are walked side by side.
// Cost: (log2(t) + p / t - 1) * latency + (p - 1) * block / bandwidth, and the packing.
Task pat(Comm comm, Allgather call, Bytes buffer) {
  const Ring ring{comm};
  const auto trees = ShiftedTrees::within(buffer, call.output);
  PackedExchange packed_exchange;
  comm.copy(call.input, call.output[comm.rank()]);
  for (int index = 0; index < trees.steps(); ++index) {
    const ShiftedTrees::Step step = trees.far_first(index);
    const auto outgoing = SpacedBlocks::upstream(comm, call.output, step);
    const auto incoming = SpacedBlocks::downstream(comm, call.output, step);
    co_await packed_exchange.exchange(comm, outgoing, ring.ahead(step.distance), incoming,
                                      ring.behind(step.distance));
  }
}

const Registration registration{pat,
                                {.name = "pat",
                                 .serves = {{Collective::allgather}, {Collective::allgatherv}},
                                 .summary = "Shifted binomial trees, longest hop first, with as "
                                            "many blocks in a message as fit the buffer.",
                                 .parameters = {ShiftedTrees::buffer}}};

}  // namespace
}  // namespace collsim::algorithms::allgather_pat
