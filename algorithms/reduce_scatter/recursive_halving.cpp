#include "collsim/algorithms/patterns/butterfly.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_recursive_halving {
namespace {

// A rank swaps with the rank p / 2 away: each sends the half of the blocks that the other's side
// owns, and adds up the half that it keeps. Then the same at p / 4, and so on, until only its own
// block is left (Thakur, Rabenseifner and Gropp, 2005). With radix k, teams of k ranks cut in k.
// Cost: log_k(p) * latency + (p - 1) * block / bandwidth, and a step of p blocks for a fold.
Task recursive_dividing(Comm comm, ReduceScatter call, int radix) {
  const RadixButterfly butterfly{comm, Order::far_first, radix};
  co_await butterfly_reduce_scatter(comm, butterfly, call);
}

Task recursive_halving(Comm comm, ReduceScatter call) { return recursive_dividing(comm, call, 2); }

// Neighbours meet first, which keeps rank order, but leaves each block on the rank whose number is
// its owner's reversed.
// Cost: the same, and one more step of a block to take it home.
Task in_rank_order(Comm comm, ReduceScatter call) {
  const RadixButterfly butterfly{comm, Order::near_first};
  co_await butterfly_reduce_scatter(comm, butterfly, call);
}

const Registration halving{recursive_halving,
                           {.name = "recursive_halving",
                            .serves = {{Collective::reduce_scatter, 2, "recursive_halving"},
                                       {Collective::reduce_scatter_block, 3, "recursive_halving"}},
                            .summary = "Pairs swap halves of what they have, at halving distances.",
                            .needs = {commutative_op}}};

const Registration dividing{
    recursive_dividing,
    {.name = "recursive_dividing",
     .serves = {{Collective::reduce_scatter}, {Collective::reduce_scatter_block, 0, "", "knomial"}},
     .summary = "Teams of k ranks cut what they have in k, at distances that shrink k-fold.",
     .parameters = {Parameter::radix(4)},
     .needs = {commutative_op}}};

const Registration in_order{
    in_rank_order,
    {.name = "butterfly",
     .serves = {{Collective::reduce_scatter, 4}, {Collective::reduce_scatter_block, 4}},
     .summary = "Pairs swap halves at doubling distances, and a last step takes each block home."}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_recursive_halving
