#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_ordered_swap {
namespace {

// Every rank swaps with rank 0, then rank 1, and so on. MPICH goes in this order when it works in
// place. A rank waits until its peer is free, so the swaps overlap only as a wave.
// Cost: (2 * p - 3) * (latency + block / bandwidth).
Task ordered_swap(Comm comm, Alltoall call) {
  copy_own_block(comm, call);
  for (Rank peer = 0; peer < comm.size(); ++peer) {
    if (peer != comm.rank()) co_await exchange_blocks(comm, call, {peer, peer});
  }
}

const Registration registration{
    ordered_swap,
    {.name = "ordered_swap",
     .serves = {{Collective::alltoall, 0, "pairwise_sendrecv_replace"},
                {Collective::alltoallv, 0, "pairwise_sendrecv_replace"},
                {Collective::alltoallw, 0, "pairwise_sendrecv_replace"}},
     .summary = "Every rank swaps blocks with rank 0, then rank 1, and so on."}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_ordered_swap
