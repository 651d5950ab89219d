#include "collsim/algorithms/patterns/butterfly.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_rabenseifner {
namespace {

// A reduce-scatter that halves the vector and doubles the distance, then an allgather that retraces
// it (Rabenseifner, 2004). With radix k, teams of k ranks cut the vector in k.
// Cost: 2 * log_k(p) * latency + 2 * n * (p - 1) / p / bandwidth, and two steps of n for a fold.
Task radix_rabenseifner(Comm comm, Allreduce call, int radix) {
  const RadixButterfly butterfly{comm, Order::near_first, radix};
  const Blocks pieces{call.output, butterfly.size()};
  co_await reduce_to_pieces(comm, butterfly, call.input, pieces);
  co_await share_pieces(comm, butterfly, pieces);
}

Task rabenseifner(Comm comm, Allreduce call) { return radix_rabenseifner(comm, call, 2); }

const Registration radix_two{
    rabenseifner,
    {.name = "rabenseifner",
     .serves = {{Collective::allreduce, 6, "reduce_scatter_allgather"}},
     .summary = "A reduce-scatter by recursive halving, then an allgather by recursive doubling.",
     .same_bits = true}};

const Registration any_radix{
    radix_rabenseifner,
    {.name = "radix_rabenseifner",
     .serves = {{Collective::allreduce, 0, "", "sra_knomial"}},
     .summary = "Teams of k ranks cut the vector in k, round by round, and then put it together.",
     .parameters = {Parameter::radix(4)},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_rabenseifner
