#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::gather_synchronized {
namespace {

// The root calls on one rank after another, and moves on when the first segment has come. So it is
// never flooded, and the rest of a block overlaps the next call.
// Cost: at most (p - 1) * (2 * latency + block / bandwidth) + latency.
Task synchronized(Comm comm, Gather call, Bytes segment) {
  const Count head = Segments{call.input, segment}[0].length;
  if (comm.rank() != call.root) {
    co_await comm.receive(Slice{}, call.root);
    co_await comm.send(call.input.first(head), call.root);
    co_await comm.send(call.input.after(head), call.root);
    co_return;
  }
  Requests tails = comm.requests();
  for (Rank peer = 0; peer < comm.size(); ++peer) {
    if (peer == call.root) continue;
    const Request first = comm.start_receive(call.output[peer].first(head), peer);
    tails.add(comm.start_receive(call.output[peer].after(head), peer));
    co_await comm.send(Slice{}, peer);
    co_await comm.wait(first);
  }
  comm.copy(call.input, call.output[call.root]);
  co_await tails.wait_all();
}

const Registration registration{
    synchronized,
    {.name = "synchronized",
     .serves = {{Collective::gather, 3}},
     .summary =
         "The root calls on each rank in turn, and waits for the first segment of its block.",
     .parameters = {Parameter::segment(kibibytes(32))}}};

}  // namespace
}  // namespace collsim::algorithms::gather_synchronized
