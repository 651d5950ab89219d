#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::barrier_dissemination {
namespace {

// In round i a rank signals the rank 2^i ahead, and waits for the rank 2^i behind. It has then
// heard, through others, from the 2^(i + 1) - 1 ranks behind it (Hensgen, Finkel and Manber, 1988).
// Cost: ceil(log2(p)) * latency.
Task dissemination(Comm comm, Barrier /*call*/) {
  const Ring ring{comm};
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    co_await comm.exchange(Slice{}, ring.ahead(distance), Slice{}, ring.behind(distance));
  }
}

const Registration registration{dissemination,
                                {.name = "dissemination",
                                 .serves = {{Collective::barrier, 4, "dissemination"}},
                                 .summary = "In round i a rank signals the rank 2^i ahead."}};

}  // namespace
}  // namespace collsim::algorithms::barrier_dissemination
