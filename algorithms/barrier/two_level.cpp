#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::barrier_two_level {
namespace {

// A leader meets the other leaders once its whole node has arrived, and then releases it.
// Cost: a barrier in a node, one across nodes, and a binomial tree in a node.
Task two_level(Comm comm, Barrier call, Inner within, Inner across) {
  const Levels levels{comm};
  co_await within(levels.node, Collective::barrier, call);
  if (levels.is_leader) co_await across(comm.across_nodes(), Collective::barrier, call);
  co_await fan_out(levels.node, KnomialTree{levels.node, levels.leader, 2});
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::barrier, 0, "smp"}},
     .summary = "A barrier in each node, then one among the leaders, which release their nodes.",
     .parameters = {in_node("node", Collective::barrier), across_nodes(Collective::barrier)}}};

}  // namespace
}  // namespace collsim::algorithms::barrier_two_level
