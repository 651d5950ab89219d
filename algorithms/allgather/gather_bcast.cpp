#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_gather_bcast {
namespace {

// Rank 0 collects all blocks and broadcasts them. Both halves are calls of their own.
// Cost: a gather, and a bcast of p blocks.
template <Collective gather>
Task gather_bcast(Comm comm, Allgather call) {
  const Blocks collected = comm.rank() == 0 ? call.output : Blocks{};
  co_await dispatch(comm, gather, Gather{call.input, collected, 0});
  co_await dispatch(comm, Collective::bcast, Bcast{call.output.whole(), 0});
}

const Registration equal_blocks{gather_bcast<Collective::gather>,
                                {.name = "gather_bcast",
                                 .serves = {{Collective::allgather, 1}},
                                 .summary = "A gather to rank 0, then a bcast."}};

const Registration any_blocks{gather_bcast<Collective::gatherv>,
                              {.name = "gather_bcast",
                               .serves = {{Collective::allgatherv, 1}},
                               .summary = "A gatherv to rank 0, then a bcast."}};

}  // namespace
}  // namespace collsim::algorithms::allgather_gather_bcast
