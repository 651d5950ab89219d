#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_alltoall {
namespace {

// In step i a rank sends to the remote rank i ahead of its own number, and receives from the one i
// behind, counting around the larger group. Where there is no such rank it does nothing.
// Cost: max(p, q) * (latency + block / bandwidth).
Task pairwise_shifted(Comm comm, Alltoall call) {
  const int steps = std::max(comm.size(), comm.remote_size());
  Requests requests = comm.requests();
  for (int step = 0; step < steps; ++step) {
    const Rank to = (comm.rank() + step) % steps;
    const Rank from = (comm.rank() + steps - step) % steps;
    if (from < comm.remote_size()) requests.add(comm.start_receive(call.output[from], from));
    if (to < comm.remote_size()) requests.add(comm.start_send(call.input[to], to));
    co_await requests.wait_all();
  }
}

const Registration registration{
    pairwise_shifted,
    {.name = "pairwise_shifted",
     .serves = {{Collective::alltoall, 0, "pairwise_exchange"},
                {Collective::alltoallv, 0, "pairwise_exchange"},
                {Collective::alltoallw, 0, "pairwise_exchange"}},
     .communicator = CommunicatorKind::inter,
     .summary =
         "In step i a rank sends to the remote rank i ahead, and receives from the one i behind."}};

}  // namespace
}  // namespace collsim::algorithms::inter_alltoall
