#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_scatter {
namespace {

// The root sends all blocks in one message to the remote leader, which scatters them in its group.
// Cost: latency + p * block / bandwidth, and a scatter among the p remote ranks.
Task remote_send_local_scatter(Comm comm, Scatter call) {
  if (call.root == this_root) {
    co_await comm.send(call.input.whole(), 0);
    co_return;
  }
  Blocks blocks;
  if (comm.rank() == 0) {
    blocks = scratch_blocks(comm, call.output, comm.size());
    co_await comm.receive(blocks.whole(), call.root);
  }
  co_await dispatch(comm.local(), Collective::scatter, Scatter{blocks, call.output, 0});
}

const Registration registration{
    remote_send_local_scatter,
    {.name = "remote_send_local_scatter",
     .serves = {{Collective::scatter, 0, "remote_send_local_scatter"}},
     .communicator = CommunicatorKind::inter,
     .summary =
         "The root sends all blocks to the remote leader, which scatters them in its group."}};

}  // namespace
}  // namespace collsim::algorithms::inter_scatter
