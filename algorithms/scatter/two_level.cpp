#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::scatter_two_level {
namespace {

// Each leader gets its node's blocks in one bundle, and scatters them.
// Cost: a scatter of a node's blocks across nodes, and a scatter in a node.
Task two_level(Comm comm, Scatter call, Inner across, Inner within) {
  const Levels levels{comm, call.root};
  const int per_node = levels.node.size();
  Blocks nodes;
  Blocks bundle;
  if (comm.rank() == call.root) {
    nodes = {call.input.whole(), comm.size() / per_node};
    bundle = {nodes[levels.root_node], per_node};
  } else if (levels.is_leader) {
    bundle = scratch_blocks(comm, call.output, per_node);
  }
  if (levels.is_leader)
    co_await across(comm.across_nodes(), Collective::scatter,
                    Scatter{nodes, bundle.whole(), levels.root_node});
  co_await within(levels.node, Collective::scatter, Scatter{bundle, call.output, levels.leader});
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::scatter}},
     .summary = "A scatter among the leaders of the nodes, then one in each node.",
     .parameters = {across_nodes(Collective::scatter), in_node("node", Collective::scatter)},
     .needs = {equal_nodes, consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::scatter_two_level
