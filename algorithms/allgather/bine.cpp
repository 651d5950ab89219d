#include "collsim/algorithms/patterns/swing.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_bine {
namespace {

// Distance halving over the hops of base -2, which are a third shorter (De Sensi and others, 2025).
// A first step takes each block to the rank from which all later messages are contiguous.
// Cost: (log2(p) + 1) * latency + p * block / bandwidth, and a step of p blocks for a fold.
Task bine(Comm comm, Allgather call) {
  const SwingButterfly butterfly{comm};
  comm.copy(call.input, call.output[comm.rank()]);
  co_await butterfly_allgather(comm, butterfly, call.output);
}

const Registration registration{
    bine,
    {.name = "bine",
     .serves = {{Collective::allgather}, {Collective::allgatherv}},
     .summary = "Pairs swap all that they have at the distances ..., 11, 5, 3, 1, 1."}};

}  // namespace
}  // namespace collsim::algorithms::allgather_bine
