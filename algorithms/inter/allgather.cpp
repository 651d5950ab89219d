#include "collsim/algorithms/inter/turns.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_allgather {
namespace {

// Cost: a gather in a group, and a bcast of a group's blocks to the other, each way in turn.
Task local_gather_remote_bcast(Comm comm, Allgather call) {
  const Blocks own = scratch_blocks(comm, call.input, comm.rank() == 0 ? comm.size() : 0);
  co_await dispatch(comm.local(), Collective::gather, Gather{call.input, own, 0});
  for (const Rank root : each_leader_in_turn(comm)) {
    const Bcast bcast{root == 0 ? call.output.whole() : own.whole(), root};
    co_await dispatch(comm, Collective::bcast, bcast);
  }
}

// A leader knows the counts of the other group only, so that is the group that it gathers from.
// Cost: a gatherv from the other group, each way in turn, and a bcast of its blocks in a group.
Task remote_gather_local_bcast(Comm comm, Allgather call) {
  for (const Rank root : each_leader_in_turn(comm)) {
    const Gather gather{root == 0 ? call.input : Slice{},
                        root == this_root ? call.output : Blocks{}, root};
    co_await dispatch(comm, Collective::gatherv, gather);
  }
  co_await dispatch(comm.local(), Collective::bcast, Bcast{call.output.whole(), 0});
}

const Registration gather_at_home{
    local_gather_remote_bcast,
    {.name = "local_gather_remote_bcast",
     .serves = {{Collective::allgather, 0, "local_gather_remote_bcast"}},
     .communicator = CommunicatorKind::inter,
     .summary = "Each leader gathers its group's blocks, and broadcasts them to the other group."}};

const Registration gather_abroad{
    remote_gather_local_bcast,
    {.name = "remote_gather_local_bcast",
     .serves = {{Collective::allgather}, {Collective::allgatherv, 0, "remote_gather_local_bcast"}},
     .communicator = CommunicatorKind::inter,
     .summary = "Each leader gathers the other group's blocks, and broadcasts them in its own."}};

}  // namespace
}  // namespace collsim::algorithms::inter_allgather
