#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/algorithms/patterns/rotation.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_bruck {
namespace {

// A rank that has the blocks of the next d ranks fetches as many from each of the ranks d, 2d, ...
// (k - 1)d ahead, and at the end rotates them into place (Bruck and others, 1997).
// Cost: ceil(log_k(p)) * latency + (p - 1) * block / bandwidth, and a copy of p blocks.
Task bruck(Comm comm, Allgather call, int radix) {
  const Ring ring{comm};
  const Rotation blocks{comm, call.output};
  comm.copy(call.input, blocks.range(0, 1));
  Requests requests = comm.requests();
  for (Count held = 1; held < comm.size(); held *= radix) {
    for (int digit = 1; digit < radix && digit * held < comm.size(); ++digit) {
      const int hop = static_cast<int>(digit * held);
      const int count = std::min(static_cast<int>(held), comm.size() - hop);
      requests.add(comm.start_receive(blocks.range(hop, hop + count), ring.ahead(hop)));
      requests.add(comm.start_send(blocks.range(0, count), ring.behind(hop)));
    }
    co_await requests.wait_all();
  }
  blocks.store(comm);
}

const Registration registration{
    bruck,
    {.name = "bruck",
     .serves = {{Collective::allgather, 2, "brucks", "bruck"},
                {Collective::allgatherv, 2, "brucks"}},
     .summary =
         "A rank fetches all that the ranks 1, k, k^2, ... ahead have, then rotates the result.",
     .parameters = {Parameter::radix(2)}}};

}  // namespace
}  // namespace collsim::algorithms::allgather_bruck
