#include "collsim/algorithms/patterns/circulant.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_circulant {
namespace {

// Like Bruck's algorithm, but at the distances ..., ceil(p / 4), ceil(p / 2), so that no message is
// longer than half of the result (Träff, 2024).
// Cost: ceil(log2(p)) * latency + (p - 1) * block / bandwidth, and a copy of p blocks.
Task circulant(Comm comm, Allgather call) {
  const Rotation blocks{comm, call.output};
  comm.copy(call.input, blocks.range(0, 1));
  co_await circulant_allgather(comm, blocks);
  blocks.store(comm);
}

const Registration registration{
    circulant,
    {.name = "circulant",
     .serves = {{Collective::allgather}, {Collective::allgatherv}},
     .summary = "A rank fetches blocks from ..., p/4 and p/2 ranks ahead, for any p."}};

}  // namespace
}  // namespace collsim::algorithms::allgather_circulant
