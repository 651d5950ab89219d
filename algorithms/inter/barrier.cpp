#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_barrier {
namespace {

// Each group meets by itself. Then the leaders tell each other, and pass the word down a tree.
// Cost: a barrier in a group, and (1 + ceil(log2(p))) * latency.
Task local_barrier_remote_bcast(Comm comm, Barrier call) {
  const Comm local = comm.local();
  co_await dispatch(local, Collective::barrier, call);
  if (comm.rank() == 0) co_await comm.exchange(Slice{}, 0, Slice{}, 0);
  co_await fan_out(local, KnomialTree{local, 0, 2});
}

const Registration registration{
    local_barrier_remote_bcast,
    {.name = "local_barrier_remote_bcast",
     .serves = {{Collective::barrier, 0, "bcast"}},
     .communicator = CommunicatorKind::inter,
     .summary = "A barrier in each group, after which its leader releases the other group."}};

}  // namespace
}  // namespace collsim::algorithms::inter_barrier
