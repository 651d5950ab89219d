#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_two_level {
namespace {

// One vector crosses the network for each node.
// Cost: a reduce in a node and one across nodes, and one more step if the root is no leader.
Task two_level(Comm comm, Reduce call, Inner within, Inner across) {
  const Levels levels{comm, call.root};
  const bool is_root = comm.rank() == call.root;
  const bool is_top = comm.rank() == levels.root_leader;
  Slice sum;
  if (levels.is_leader) sum = is_root ? call.output : comm.scratch(call.input);
  co_await within(levels.node, Collective::reduce, Reduce{call.input, sum, levels.leader});

  const Slice total = is_top ? sum : Slice{};
  if (levels.is_leader)
    co_await across(comm.across_nodes(), Collective::reduce, Reduce{sum, total, levels.root_node});
  if (is_top && !is_root) co_await comm.send(total, call.root);
  if (is_root && !is_top) co_await comm.receive(call.output, levels.root_leader);
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::reduce, 0, "smp"}},
     .summary = "A reduce in each node, then one among the leaders.",
     .parameters = {in_node("node", Collective::reduce), across_nodes(Collective::reduce)},
     .needs = {commutative_op_or_consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_two_level
