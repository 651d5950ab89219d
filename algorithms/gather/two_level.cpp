#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::gather_two_level {
namespace {

// Each leader collects its node's blocks, and sends them on in one bundle.
// Cost: a gather in a node, and one of a node's blocks across nodes.
Task two_level(Comm comm, Gather call, Inner within, Inner across) {
  const Levels levels{comm, call.root};
  const int per_node = levels.node.size();
  Blocks nodes;
  Blocks bundle;
  if (comm.rank() == call.root) {
    nodes = {call.output.whole(), comm.size() / per_node};
    bundle = {nodes[levels.root_node], per_node};
  } else if (levels.is_leader) {
    bundle = scratch_blocks(comm, call.input, per_node);
  }
  co_await within(levels.node, Collective::gather, Gather{call.input, bundle, levels.leader});
  if (levels.is_leader)
    co_await across(comm.across_nodes(), Collective::gather,
                    Gather{bundle.whole(), nodes, levels.root_node});
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::gather}},
     .summary = "A gather in each node, then one among the leaders.",
     .parameters = {in_node("node", Collective::gather), across_nodes(Collective::gather)},
     .needs = {equal_nodes, consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::gather_two_level
