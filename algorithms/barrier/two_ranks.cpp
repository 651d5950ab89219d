#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::barrier_two_ranks {
namespace {

// Cost: latency.
Task signal_each_other(Comm comm, Barrier /*call*/) {
  const Rank peer = 1 - comm.rank();
  co_await comm.exchange(Slice{}, peer, Slice{}, peer);
}

const Registration registration{signal_each_other,
                                {.name = "two_ranks",
                                 .serves = {{Collective::barrier, 5}},
                                 .summary = "The two ranks signal each other.",
                                 .needs = {two_ranks}}};

}  // namespace
}  // namespace collsim::algorithms::barrier_two_ranks
