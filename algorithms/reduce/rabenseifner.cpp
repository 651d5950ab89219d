#include "collsim/algorithms/patterns/butterfly.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_rabenseifner {
namespace {

// A reduce-scatter that halves the vector and doubles the distance, then a gather that retraces it
// (Rabenseifner, 2004). With radix k, teams of k ranks cut the vector in k.
// Cost: 2 * log_k(p) * latency + 2 * n * (p - 1) / p / bandwidth, and a step of n for a fold.
Task radix_rabenseifner(Comm comm, Reduce call, int radix) {
  const RadixButterfly butterfly{comm, Order::near_first, radix, call.root};
  const Blocks pieces{comm.rank() == call.root ? call.output : comm.scratch(call.input),
                      butterfly.size()};
  co_await reduce_to_pieces(comm, butterfly, call.input, pieces);
  co_await gather_pieces(comm, butterfly, pieces, call.root);
}

Task rabenseifner(Comm comm, Reduce call) { return radix_rabenseifner(comm, call, 2); }

const Registration radix_two{
    rabenseifner,
    {.name = "rabenseifner",
     .serves = {{Collective::reduce, 7, "reduce_scatter_gather"}},
     .summary = "A reduce-scatter by recursive halving, then a binomial gather."}};

const Registration any_radix{
    radix_rabenseifner,
    {.name = "radix_rabenseifner",
     .serves = {{Collective::reduce, 0, "", "srg"}},
     .summary =
         "Teams of k ranks cut the vector in k, round by round, and the root gathers the pieces.",
     .parameters = {Parameter::radix(4)}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_rabenseifner
