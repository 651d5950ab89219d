#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/algorithms/patterns/grid.hpp"
#include "collsim/algorithms/patterns/transpose.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_mesh {
namespace {

// Blocks are routed along one dimension of a mesh after another, in a bundle for each rank of a
// line.
// Cost: for each dimension, latency + p * (length - 1) / length * block / bandwidth.
Task mesh(Comm comm, Alltoall call, int dimensions, int x, int y) {
  const Grid grid{comm.size(), {dimensions, x, y}};
  StagedAlltoall blocks{comm, call};
  for (int dimension = grid.dimensions() - 1; dimension >= 0; --dimension) {
    const Comm line = grid.line(comm, dimension);
    co_await linear_exchange(line, blocks.stage(line.size()));
    blocks.finish_stage(comm, line.size());
  }
}

const Registration registration{
    mesh,
    {.name = "mesh",
     .serves = {{Collective::alltoall}},
     .summary = "Bundles of blocks are routed along each dimension of a 2D or 3D mesh in turn.",
     .parameters = GridShape::parameters(2)}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_mesh
