#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_two_level {
namespace {

// Only the leaders cross the network, with whole vectors.
// Cost: a reduce in a node, an allreduce across nodes, and a bcast in a node.
Task two_level(Comm comm, Allreduce call, Inner reduce, Inner across, Inner bcast) {
  const Levels levels{comm};
  const Slice sum = levels.is_leader ? call.output : Slice{};
  co_await reduce(levels.node, Collective::reduce, Reduce{call.input, sum, levels.leader});
  if (levels.is_leader)
    co_await across(comm.across_nodes(), Collective::allreduce, Allreduce{sum, sum});
  co_await bcast(levels.node, Collective::bcast, Bcast{call.output, levels.leader});
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::allreduce, 0, "smp"}},
     .summary = "A reduce in each node, an allreduce among the leaders, and a bcast in each node.",
     .parameters = {in_node("reduce", Collective::reduce), across_nodes(Collective::allreduce),
                    in_node("bcast", Collective::bcast)},
     .needs = {commutative_op_or_consecutive_nodes},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_two_level
