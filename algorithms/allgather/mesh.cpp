#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/algorithms/patterns/grid.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_mesh {
namespace {

/// What the ranks of one line of the mesh have: each the blocks of `width` consecutive ranks.
struct Slabs {
  Blocks blocks;
  Rank first;
  int width;
  Rank own;
};

Slice received_from(const Slabs& slabs, Rank peer) {
  const Rank first = slabs.first + peer * slabs.width;
  return slabs.blocks.range(first, first + slabs.width);
}

Slice sent_to(const Slabs& slabs, Rank /*peer*/) { return received_from(slabs, slabs.own); }

// The ranks of each row swap their blocks directly, then those of each column their rows, and so
// on.
// Cost: dimensions * latency + (p - 1) * block / bandwidth.
Task mesh(Comm comm, Allgather call, int dimensions, int x, int y) {
  const Grid grid{comm.size(), {dimensions, x, y}};
  comm.copy(call.input, call.output[comm.rank()]);
  for (int dimension = 0; dimension < grid.dimensions(); ++dimension) {
    const Comm line = grid.line(comm, dimension);
    const int width = grid.stride(dimension);
    const Rank first = comm.rank() - comm.rank() % (width * line.size());
    co_await linear_exchange(line, Slabs{call.output, first, width, line.rank()});
  }
}

const Registration registration{
    mesh,
    {.name = "mesh",
     .serves = {{Collective::allgather}, {Collective::allgatherv}},
     .summary = "A direct exchange along each dimension of a 2D or 3D mesh in turn.",
     .parameters = GridShape::parameters(2)}};

}  // namespace
}  // namespace collsim::algorithms::allgather_mesh
