#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/repeated_steps.hpp"

namespace collsim::algorithms::allgather_neighbor_exchange {
namespace {

// Ranks pair up and swap their blocks. Then each turns to its two neighbours by turns, and passes
// on the pair of blocks that it got last (Chen and others, 2005).
// Cost: p / 2 * latency + (p - 1) * block / bandwidth.
Task neighbor_exchange(Comm comm, Allgather call) {
  const Ring ring{comm};
  const Blocks blocks = call.output;
  const auto pair_of = [&](Rank rank) { return blocks.range(rank & ~1, (rank | 1) + 1); };
  const Rank mate = comm.rank() ^ 1;
  comm.copy(call.input, blocks[comm.rank()]);
  co_await comm.exchange(blocks[comm.rank()], mate, blocks[mate], mate);

  const auto is_forward = [&](int step) { return (comm.rank() + step) % 2 == 0; };
  const auto get_incoming = [&](int step) {
    if (step == 0) return pair_of(comm.rank());
    return pair_of(is_forward(step) ? ring.ahead(step + 1) : ring.behind(step + 1));
  };
  for (const int step : repeated_steps(1, comm.size() / 2)) {
    const Rank neighbor = is_forward(step) ? ring.next() : ring.previous();
    co_await comm.exchange(get_incoming(step - 1), neighbor, get_incoming(step), neighbor);
  }
}

const Registration registration{
    neighbor_exchange,
    {.name = "neighbor_exchange",
     .serves = {{Collective::allgather, 5, "", "neighbor"}, {Collective::allgatherv, 4}},
     .summary =
         "A rank swaps pairs of blocks with its left and right neighbours by turns, in p/2 steps.",
     .needs = {even_ranks}}};

}  // namespace
}  // namespace collsim::algorithms::allgather_neighbor_exchange
