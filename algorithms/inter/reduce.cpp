#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_reduce {
namespace {

// Cost: a reduce in the remote group, and latency + n / bandwidth.
Task local_reduce_remote_send(Comm comm, Reduce call) {
  if (call.root == this_root) {
    co_await comm.receive(call.output, 0);
    co_return;
  }
  const Slice sum = comm.rank() == 0 ? comm.scratch(call.input) : Slice{};
  co_await dispatch(comm.local(), Collective::reduce, Reduce{call.input, sum, 0});
  if (comm.rank() == 0) co_await comm.send(sum, call.root);
}

const Registration registration{
    local_reduce_remote_send,
    {.name = "local_reduce_remote_send",
     .serves = {{Collective::reduce, 0, "local_reduce_remote_send"}},
     .communicator = CommunicatorKind::inter,
     .summary = "The remote leader reduces in its group, and sends the result to the root."}};

}  // namespace
}  // namespace collsim::algorithms::inter_reduce
