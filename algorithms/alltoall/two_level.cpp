#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/algorithms/patterns/transpose.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_two_level {
namespace {

// A rank sends each node one bundle, to the rank at its own position, which scatters it there.
// Cost: with m ranks on a node, an alltoall of m blocks across nodes and one of p / m in a node.
Task two_level(Comm comm, Alltoall call, Inner across, Inner within) {
  const Comm peers = comm.across_nodes();
  const Comm node = comm.node();
  StagedAlltoall blocks{comm, call};
  co_await across(peers, Collective::alltoall, blocks.stage(peers.size()));
  blocks.finish_stage(comm, peers.size());
  co_await within(node, Collective::alltoall, blocks.stage(node.size()));
  blocks.finish_stage(comm, node.size());
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::alltoall}},
     .summary = "An alltoall of bundles across the nodes, then one inside each node.",
     .parameters = {across_nodes(Collective::alltoall), in_node("node", Collective::alltoall)},
     .needs = {equal_nodes, consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_two_level
