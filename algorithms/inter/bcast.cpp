#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_bcast {
namespace {

// Cost: latency + n / bandwidth, and a bcast in the remote group.
Task remote_send_local_bcast(Comm comm, Bcast call) {
  if (call.root == this_root) {
    co_await comm.send(call.data, 0);
    co_return;
  }
  if (comm.rank() == 0) co_await comm.receive(call.data, call.root);
  co_await dispatch(comm.local(), Collective::bcast, Bcast{call.data, 0});
}

const Registration registration{
    remote_send_local_bcast,
    {.name = "remote_send_local_bcast",
     .serves = {{Collective::bcast, 0, "remote_send_local_bcast"}},
     .communicator = CommunicatorKind::inter,
     .summary = "The root sends to the remote leader, which broadcasts in its group."}};

}  // namespace
}  // namespace collsim::algorithms::inter_bcast
