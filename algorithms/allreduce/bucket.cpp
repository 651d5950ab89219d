#include "collsim/algorithms/patterns/ports.hpp"
#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_bucket {
namespace {

Task from_dimension(Comm comm, Allreduce call, Grid grid, Port port, int done) {
  const Comm line =
      grid.line(comm, (port.first_dimension + done) % grid.dimensions(), port.mirrored);
  const Blocks blocks{call.output, line.size()};
  const Slice own = blocks[line.rank()];
  co_await ring_reduce_scatter(line, call.input, own);
  if (done + 1 < grid.dimensions())
    co_await from_dimension(comm, Allreduce{own, own}, grid, port, done + 1);
  co_await ring_allgather(line, blocks);
}

// Ring reduce-scatters along one dimension of a torus after another, then ring allgathers back, so
// that only neighbours talk. A copy runs through each port, on its own share of the vector (Jain
// and Sabharwal, 2010).
// Cost: 2 * sum(length - 1) * latency + 2 * n * (p - 1) / p / bandwidth, spread over the ports.
Task bucket(Comm comm, Allreduce call, int dimensions, int x, int y) {
  const Grid grid{comm.size(), {dimensions, x, y}};
  return through_every_port(comm, call, grid, [=](Allreduce share, Port port) {
    return from_dimension(comm, share, grid, port, 0);
  });
}

const Registration registration{
    bucket,
    {.name = "bucket",
     .serves = {{Collective::allreduce}},
     .summary = "Rings along each dimension of a torus in turn, through every port at once.",
     .parameters = GridShape::parameters(2),
     .needs = {commutative_op},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_bucket
