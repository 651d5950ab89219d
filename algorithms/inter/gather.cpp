#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_gather {
namespace {

// Cost: a gather among the p remote ranks, and latency + p * block / bandwidth.
Task local_gather_remote_send(Comm comm, Gather call) {
  if (call.root == this_root) {
    co_await comm.receive(call.output.whole(), 0);
    co_return;
  }
  const Blocks blocks = scratch_blocks(comm, call.input, comm.rank() == 0 ? comm.size() : 0);
  co_await dispatch(comm.local(), Collective::gather, Gather{call.input, blocks, 0});
  if (comm.rank() == 0) co_await comm.send(blocks.whole(), call.root);
}

const Registration registration{
    local_gather_remote_send,
    {.name = "local_gather_remote_send",
     .serves = {{Collective::gather, 0, "local_gather_remote_send"}},
     .communicator = CommunicatorKind::inter,
     .summary = "The remote leader gathers its group's blocks, and sends them to the root."}};

}  // namespace
}  // namespace collsim::algorithms::inter_gather
