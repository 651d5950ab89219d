#include "collsim/algorithms/patterns/butterfly.hpp"
#include "collsim/algorithms/patterns/packing.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_permuted_halving {
namespace {

// The blocks are first put in bit-reversed order. Halving at doubling distances, which keeps rank
// order, then leaves each block on its own rank.
// Cost: log2(p) * latency + (p - 1) * block / bandwidth, and a copy of p blocks.
Task permuted_halving(Comm comm, ReduceScatter call) {
  const RadixButterfly butterfly{comm, Order::near_first};
  const auto block_at = [&](int piece) { return call.input[butterfly.member_with(piece)]; };
  const auto length_of = [&](int first_piece, int pieces) {
    if (call.input.are_equal()) return pieces * call.output.length;
    Count length = 0;
    for (int piece = 0; piece < pieces; ++piece) length += block_at(first_piece + piece).length;
    return length;
  };
  Slice held = comm.scratch(call.input.whole());
  pack(comm, PiecesBy{comm.size(), block_at}, held);

  Staging inbox;
  for (int index = 0; index < butterfly.rounds(); ++index) {
    const Butterfly::Cut cut = butterfly.cut(index);
    const Count middle = length_of(cut.first_piece, cut.pieces_per_part);
    const std::array halves{held.first(middle), held.after(middle)};
    const Rank peer = butterfly.partner(index);
    held = halves[cut.position];
    const Slice arrived = inbox.take(comm, held, held.length);
    co_await comm.exchange(halves[1 - cut.position], peer, arrived, peer);
    Accumulator{comm, held, held}.add(arrived, peer);
  }
  comm.copy(held, call.output);
}

const Registration registration{
    permuted_halving,
    {.name = "permuted_halving",
     .serves = {{Collective::reduce_scatter, 0, "noncommutative"},
                {Collective::reduce_scatter_block, 0, "noncommutative"}},
     .summary = "The blocks are put in bit-reversed order, and halved at doubling distances.",
     .needs = {power_of_two_ranks}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_permuted_halving
