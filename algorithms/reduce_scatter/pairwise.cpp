#include "collsim/algorithms/patterns/accumulator.hpp"
#include "collsim/algorithms/patterns/pairing.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_pairwise {
namespace {

// A rank sends each other rank that one's block, and adds up what it gets for its own.
// Cost: (p - 1) * (latency + block / bandwidth).
Task pairwise(Comm comm, ReduceScatter call) {
  const ShiftedPairing pairing{comm};
  const Slice inbox = comm.scratch(call.output);
  Accumulator sum{comm, call.input[comm.rank()], call.output};
  for (int step = 1; step < pairing.end(); ++step) {
    const Peers peers = pairing[step];
    co_await comm.exchange(call.input[peers.to], peers.to, inbox, peers.from);
    sum.append(inbox);
  }
  sum.store();
}

const Registration registration{pairwise,
                                {.name = "pairwise",
                                 .serves = {{Collective::reduce_scatter, 0, "pairwise"},
                                            {Collective::reduce_scatter_block, 0, "pairwise"}},
                                 .summary = "In step i a rank sends the rank i ahead its block.",
                                 .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_pairwise
