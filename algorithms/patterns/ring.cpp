#include "collsim/algorithms/patterns/ring.hpp"

#include "collsim/algorithms/patterns/partition.hpp"
#include "collsim/core/repeated_steps.hpp"

namespace collsim::algorithms {
namespace {

/// `laps` are the segments of the longest block.
Task add_around(Comm comm, Blocks input, Slice result, Segments laps) {
  if (comm.size() == 1) co_return comm.copy(input[0], result);
  const Ring ring{comm};
  const Slice inbox = comm.scratch(laps[0]);
  const Slice outbox = comm.scratch(laps[0]);

  for (Count lap = 0; lap < std::max<Count>(laps.count(), 1); ++lap) {
    const auto part_of = [&](Slice block) {
      return clipped(block, lap * inbox.length, inbox.length);
    };
    // A block's sum starts just after its owner, and every rank that it passes adds its own part.
    for (const int step : repeated_steps(1, comm.size())) {
      const Slice previous = part_of(input[ring.behind(step)]);
      const Slice sum = step == 1 ? previous : outbox.first(previous.length);
      const Slice own = part_of(input[ring.behind(step + 1)]);
      const Slice arrived = inbox.first(own.length);
      co_await comm.exchange(sum, ring.next(), arrived, ring.previous());
      const bool is_home = step + 1 == comm.size();
      comm.reduce(arrived, own, is_home ? part_of(result) : outbox.first(own.length));
    }
  }
}

}  // namespace

// In each step a rank forwards the block that it received last.
Task ring_allgather(Comm comm, Blocks blocks, PrefilledRank prefilled) {
  const Ring ring{comm};
  const Rank to = prefilled.destination(ring.next());
  const Rank from = prefilled.source(comm, ring.previous());
  for (const int step : repeated_steps(0, comm.size() - 1)) {
    co_await comm.exchange(blocks[ring.behind(step)], to, blocks[ring.behind(step + 1)], from);
  }
}

Task ring_reduce_scatter(Comm comm, Blocks input, Slice result) {
  return add_around(comm, input, result, {longest(input), Bytes{}});
}

Task ring_reduce_scatter(Comm comm, Slice vector, Slice result, Bytes segment) {
  const Blocks input{vector, comm.size()};
  return add_around(comm, input, result, {input[0], segment});
}

}  // namespace collsim::algorithms
