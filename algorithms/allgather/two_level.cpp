#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_two_level {
namespace {

// Each leader collects its node's blocks, the leaders swap them, and each passes the result on.
// Cost: a gather in a node, an allgather across nodes, and a bcast of p blocks in a node.
Task two_level(Comm comm, Allgather call, Inner gather, Inner across, Inner bcast) {
  const Levels levels{comm};
  const Blocks nodes{call.output.whole(), comm.size() / levels.node.size()};
  const Slice own_node = nodes[comm.rank() / levels.node.size()];
  const Blocks collected = levels.is_leader ? Blocks{own_node, levels.node.size()} : Blocks{};
  co_await gather(levels.node, Collective::gather, Gather{call.input, collected, levels.leader});
  if (levels.is_leader)
    co_await across(comm.across_nodes(), Collective::allgather, Allgather{own_node, nodes});
  co_await bcast(levels.node, Collective::bcast, Bcast{nodes.whole(), levels.leader});
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::allgather}},
     .summary = "A gather in each node, an allgather among the leaders, and a bcast in each node.",
     .parameters = {in_node("gather", Collective::gather), across_nodes(Collective::allgather),
                    in_node("bcast", Collective::bcast)},
     .needs = {equal_nodes, consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::allgather_two_level
