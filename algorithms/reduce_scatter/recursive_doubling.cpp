#include <array>

#include "collsim/algorithms/patterns/fold.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_recursive_doubling {
namespace {

/// The blocks before and after those of the `span` members around `member`.
std::array<Slice, 2> outside(const Fold& fold, const Blocks& blocks, int member, int span) {
  return {blocks.range(0, fold.ranks_of(member & -span).first),
          blocks.range(fold.ranks_of(member | (span - 1)).last, blocks.count())};
}

Slice piece_of(const Fold& fold, const Blocks& blocks) {
  const RankRange ranks = fold.ranks_of(fold.member());
  return blocks.range(ranks.first, ranks.last);
}

// Pairs at doubling distances swap their sums of all blocks but those of the ranks that they have
// met. What is left lies on both sides of those, so it may take two messages.
// Cost: log2(p) * latency + (p * log2(p) - p + 1) * block / bandwidth, and two steps for a fold.
Task recursive_doubling(Comm comm, ReduceScatter call) {
  const Fold fold{comm};
  const Blocks sums = comm.scratch(call.input);
  Accumulator vector{comm, call.input.whole(), sums.whole()};
  co_await fold_in(comm, fold, vector);
  if (!fold.is_member()) {
    co_await comm.receive(call.output, fold.fold_peer());
    co_return;
  }
  vector.store();

  const Blocks inbox = comm.scratch(sums);
  Requests requests = comm.requests();
  for (int round = 0; round < fold.rounds(); ++round) {
    const int span = 1 << round;
    const Rank peer = fold.partner(round);
    for (const Slice side : outside(fold, inbox, fold.member() ^ span, span))
      requests.add(comm.start_receive(side, unless_empty(side, peer)));
    for (const Slice side : outside(fold, sums, fold.member(), span))
      requests.add(comm.start_send(side, unless_empty(side, peer)));
    co_await requests.wait_all();

    const auto add = [&](Slice sum) {
      Accumulator{comm, sum, sum}.add(inbox.whole().part(sum.offset, sum.length), peer);
    };
    add(piece_of(fold, sums));
    for (const Slice side : outside(fold, sums, fold.member(), 2 * span)) add(side);
  }
  comm.copy(sums[comm.rank()], call.output);
  if (fold.fold_peer() != nobody) co_await comm.send(sums[fold.fold_peer()], fold.fold_peer());
}

const Registration registration{
    recursive_doubling,
    {.name = "recursive_doubling",
     .serves = {{Collective::reduce_scatter, 0, "recursive_doubling"},
                {Collective::reduce_scatter_block, 2, "recursive_doubling"}},
     .summary =
         "Pairs at doubling distances swap all blocks but those of the ranks that they have met."}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_recursive_doubling
