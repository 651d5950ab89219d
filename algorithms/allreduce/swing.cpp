#include "collsim/algorithms/patterns/swing.hpp"

#include "collsim/algorithms/patterns/even_swing.hpp"
#include "collsim/algorithms/patterns/ports.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_swing {
namespace {

// Swing (De Sensi and others, 2024) pairs ranks at shorter distances than recursive doubling does,
// so that fewer messages share a link of a torus. A copy runs through each port, on its own share
// of the vector.

// Halves the vector and doubles it again.
// Cost: 2 * ceil(log2(p)) * latency + 2 * n * (p - 1) / p / bandwidth, spread over the ports.
Task by_halves(Comm comm, Allreduce call, GridShape shape, Port port) {
  const SwingButterfly butterfly{comm, shape, port};
  const Blocks pieces{call.output, butterfly.size()};
  co_await reduce_to_pieces(comm, butterfly, call.input, pieces);
  co_await share_pieces(comm, butterfly, pieces);
}

// Swaps whole vectors. Ranks group the operands differently, so their bits may differ.
// Cost: log2(p) * (latency + n / bandwidth), spread over the ports.
Task whole(Comm comm, Allreduce call, GridShape shape, Port port) {
  const SwingButterfly butterfly{comm, shape, port};
  const Slice inbox = comm.scratch(call.input);
  Accumulator sum{comm, call.input, call.output};
  co_await fold_in(comm, butterfly, sum);
  for (int step = 0; step < butterfly.rounds(); ++step) {
    const Butterfly::Cut pair = butterfly.cut(step);
    const Rank peer = butterfly.peer(pair, 1 - pair.position);
    co_await comm.exchange(sum.value(), peer, inbox, peer);
    sum.append(inbox);
  }
  if (butterfly.is_member()) sum.store();
  co_await fold_out(comm, butterfly, call.output);
}

bool has_even_sides(const Grid& grid) {
  for (int dimension = 0; dimension < grid.dimensions(); ++dimension) {
    if (grid.length(dimension) % 2 == 1) return false;
  }
  return true;
}

// With an odd side, the ranks fold to a power of two.
Task swing(Comm comm, Allreduce call, int dimensions, int x, int y) {
  const GridShape shape{dimensions, x, y};
  const Grid grid{comm.size(), shape};
  const int members = Fold{comm}.size();
  if (members < comm.size() && has_even_sides(grid)) {
    return through_every_port(comm, call, grid, [=](Allreduce share, Port port) {
      return even_swing_allreduce(comm, share, grid, port);
    });
  }
  return through_every_port(comm, call, Grid{members, shape}, [=](Allreduce share, Port port) {
    return by_halves(comm, share, shape, port);
  });
}

Task swing_latency(Comm comm, Allreduce call, int dimensions, int x, int y) {
  const GridShape shape{dimensions, x, y};
  return through_every_port(
      comm, call, Grid{Fold{comm}.size(), shape},
      [=](Allreduce share, Port port) { return whole(comm, share, shape, port); });
}

const Registration for_bandwidth{swing,
                                 {.name = "swing",
                                  .serves = {{Collective::allreduce}},
                                  .summary = "Recursive halving and doubling at the distances 1, "
                                             "1, 3, 5, 11, ..., through every port of a torus.",
                                  .parameters = GridShape::parameters(1),
                                  .needs = {commutative_op},
                                  .same_bits = true}};

const Registration for_latency{swing_latency,
                               {.name = "swing_latency",
                                .serves = {{Collective::allreduce}},
                                .summary = "Pairs swap whole vectors at the distances 1, 1, 3, 5, "
                                           "11, ..., through every port of a torus.",
                                .parameters = GridShape::parameters(1),
                                .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_swing
