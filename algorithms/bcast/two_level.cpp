#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim::algorithms::bcast_two_level {
namespace {

// The data crosses the network once for each node.
// Cost: a bcast across nodes and one in a node, after one more step if the root is no leader.
Task two_level(Comm comm, Bcast call, Inner across, Inner within) {
  const Levels levels{comm, call.root};
  const bool is_root_node = levels.root_node == comm.nodes().node_of(comm.rank());
  if (call.root != levels.root_leader) {
    if (comm.rank() == call.root) co_await comm.send(call.data, levels.root_leader);
    if (comm.rank() == levels.root_leader) co_await comm.receive(call.data, call.root);
  }
  if (levels.is_leader)
    co_await across(comm.across_nodes(), Collective::bcast, Bcast{call.data, levels.root_node});
  // The root's own node hears from the root, whose buffer must not be written.
  const Rank source = is_root_node ? comm.nodes().position_of(call.root) : levels.leader;
  co_await within(levels.node, Collective::bcast, Bcast{call.data, source});
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::bcast, 0, "smp"}},
     .summary = "A bcast among the leaders of the nodes, then one in each node.",
     .parameters = {across_nodes(Collective::bcast), in_node("node", Collective::bcast)}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_two_level
