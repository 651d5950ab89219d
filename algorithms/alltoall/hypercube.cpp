#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/algorithms/patterns/transpose.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_hypercube {
namespace {

// For each bit of its rank, a rank swaps the half of its blocks that belongs on the other side.
// Cost: log2(p) * (latency + p / 2 * block / bandwidth), and the packing.
Task hypercube(Comm comm, Alltoall call) {
  if (comm.size() == 1) copy_own_block(comm, call);
  StagedAlltoall blocks{comm, call};
  for (int bit = comm.size() / 2; bit > 0; bit /= 2) {
    co_await two_rank_exchange(comm.subgroup(comm.rank() & ~bit, 2, bit), blocks.stage(2));
    blocks.finish_stage(comm, 2);
  }
}

const Registration registration{
    hypercube,
    {.name = "hypercube",
     .serves = {{Collective::alltoall}},
     .summary = "For each bit of the rank, pairs swap half of their blocks.",
     .needs = {power_of_two_ranks}}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_hypercube
