#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::barrier_double_ring {
namespace {

// A token goes around once to see that all have arrived, and once more to release them.
// Cost: 2 * p * latency.
Task double_ring(Comm comm, Barrier /*call*/) {
  if (comm.size() == 1) co_return;
  const Ring ring{comm};
  for (int lap = 0; lap < 2; ++lap) {
    if (comm.rank() > 0) co_await comm.receive(Slice{}, ring.previous());
    co_await comm.send(Slice{}, ring.next());
    if (comm.rank() == 0) co_await comm.receive(Slice{}, ring.previous());
  }
}

const Registration registration{double_ring,
                                {.name = "double_ring",
                                 .serves = {{Collective::barrier, 2}},
                                 .summary = "A token goes twice around the ring."}};

}  // namespace
}  // namespace collsim::algorithms::barrier_double_ring
