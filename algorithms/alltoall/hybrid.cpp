#include "collsim/algorithms/patterns/bruck.hpp"
#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/together.hpp"

namespace collsim::algorithms::alltoall_hybrid {
namespace {

/// The blocks above a size, as if the others were empty.
struct LongBlocks {
  Alltoall call;
  Count limit;

  Slice if_long(Slice block) const { return block.length > limit ? block : block.first(0); }
};

Slice sent_to(const LongBlocks& blocks, Rank peer) {
  return blocks.if_long(blocks.call.input[peer]);
}
Slice received_from(const LongBlocks& blocks, Rank peer) {
  return blocks.if_long(blocks.call.output[peer]);
}

Task short_blocks(Comm comm, Alltoall call, Count limit) {
  const Blocks slots = scratch_blocks(comm, call.input.whole().first(limit), comm.size());
  comm.clear(slots.whole());
  for (Rank peer = 0; peer < comm.size(); ++peer) {
    const Slice block = call.input[peer];
    if (block.length <= limit) comm.copy(block, slots[peer].first(block.length));
  }
  co_await bruck_alltoall(comm, Alltoall{slots, slots}, 2);
  for (Rank peer = 0; peer < comm.size(); ++peer) {
    const Slice block = call.output[peer];
    if (block.length <= limit) comm.copy(slots[peer].first(block.length), block);
  }
}

// Blocks of up to `limit` go by Bruck's algorithm, while longer ones go straight. Ranks on the way
// do not know the counts: UCC sends them along, and this gives every block a slot of `limit`.
// Cost: ceil(log2(p)) * (latency + p / 2 * limit / bandwidth), beside the long blocks.
Task hybrid(Comm comm, Alltoall call, Bytes limit) {
  const Count length = limit.value / call.input.whole().unit;
  return together(comm, short_blocks(comm, call, length),
                  linear_exchange(comm, LongBlocks{call, length}));
}

const Registration registration{
    hybrid,
    {.name = "hybrid",
     .serves = {{Collective::alltoallv, 0, "", "hybrid"}},
     .summary = "Short blocks go in padded bundles by Bruck's algorithm, and long ones straight.",
     .parameters = {{"limit", Parameter::Kind::size, 64, 0, kibibytes(64).value}}}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_hybrid
