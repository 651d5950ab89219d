#include "collsim/algorithms/patterns/butterfly.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_recursive_doubling {
namespace {

// Teams of k ranks swap all that they have. In `recursive_doubling` neighbours meet first, so the
// longest messages go furthest. `distance_halving` turns that around, for one more step at the
// start that takes each block to the rank with its number reversed.
// Cost: log_k(p) * latency + (p - 1) * block / bandwidth, and a step of p blocks for a fold.
template <Order cuts>
Task by_teams(Comm comm, Allgather call, int radix) {
  const RadixButterfly butterfly{comm, cuts, radix};
  comm.copy(call.input, call.output[comm.rank()]);
  co_await butterfly_allgather(comm, butterfly, call.output);
}

template <Order cuts>
Task by_pairs(Comm comm, Allgather call) {
  return by_teams<cuts>(comm, call, 2);
}

const Registration doubling{by_pairs<Order::far_first>,
                            {.name = "recursive_doubling",
                             .serves = {{Collective::allgather, 3, "recursive_doubling"},
                                        {Collective::allgatherv, 0, "recursive_doubling"}},
                             .summary = "Pairs swap all that they have, at doubling distances."}};

const Registration multiplying{
    by_teams<Order::far_first>,
    {.name = "recursive_multiplying",
     .serves = {{Collective::allgather, 0, "", "knomial"},
                {Collective::allgatherv, 0, "", "knomial"}},
     .summary = "Teams of k ranks swap all that they have, at distances that grow k-fold.",
     .parameters = {Parameter::radix(4)}}};

const Registration halving{
    by_pairs<Order::near_first>,
    {.name = "distance_halving",
     .serves = {{Collective::allgather}, {Collective::allgatherv}},
     .summary = "Pairs swap at halving distances, so that the longest messages go to neighbours."}};

}  // namespace
}  // namespace collsim::algorithms::allgather_recursive_doubling
