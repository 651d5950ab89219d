#include "collsim/algorithms/patterns/fold.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_recursive_doubling {
namespace {

// In round i a rank swaps its sum with the rank that differs in bit i, so the sum covers twice as
// many ranks after each round. Ranks past a power of two fold into a neighbour first, and get the
// result from it last (Thakur, Rabenseifner and Gropp, 2005).
// Cost: log2(p) * (latency + n / bandwidth), and two more steps for a fold.
Task recursive_doubling(Comm comm, Allreduce call) {
  const Fold fold{comm};
  const Slice inbox = comm.scratch(call.input);
  Accumulator sum{comm, call.input, call.output};
  co_await fold_in(comm, fold, sum);
  for (int round = 0; round < fold.rounds(); ++round) {
    const Rank peer = fold.partner(round);
    // Until the sum is in the output, receiving there keeps a third buffer out of the cache.
    const Slice operand = sum.value().buffer == call.output.buffer ? inbox : call.output;
    co_await comm.exchange(sum.value(), peer, operand, peer);
    sum.add(operand, peer);
  }
  if (fold.is_member()) sum.store();
  co_await fold_out(comm, fold, call.output);
}

const Registration registration{
    recursive_doubling,
    {.name = "recursive_doubling",
     .serves = {{Collective::allreduce, 3, "recursive_doubling"}},
     .summary = "Pairs swap whole vectors at doubling distances, in log2(p) steps.",
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_recursive_doubling
