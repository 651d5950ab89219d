#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_multi_leader {
namespace {

// Each of a node's m ranks leads it for one block of the vector, so they share the work.
// Cost: a reduce-scatter in a node, an allreduce of n / m across nodes, and an allgather in a node.
Task multi_leader(Comm comm, Allreduce call, Inner reduce_scatter, Inner across, Inner allgather) {
  const Comm node = comm.node();
  const Blocks blocks{call.output, node.size()};
  const Slice sum = comm.scratch(blocks[node.rank()]);
  co_await reduce_scatter(node, Collective::reduce_scatter,
                          ReduceScatter{blocks.over(call.input), sum});
  co_await across(comm.across_nodes(), Collective::allreduce, Allreduce{sum, blocks[node.rank()]});
  co_await allgather(node, Collective::allgatherv, Allgather{blocks[node.rank()], blocks});
}

const Registration registration{
    multi_leader,
    {.name = "multi_leader",
     .serves = {{Collective::allreduce}},
     .summary = "A reduce-scatter in each node, an allreduce across nodes for each block, and an "
                "allgather.",
     .parameters = {in_node("reduce_scatter", Collective::reduce_scatter),
                    across_nodes(Collective::allreduce),
                    in_node("allgather", Collective::allgatherv)},
     .needs = {equal_nodes, commutative_op_or_consecutive_nodes},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_multi_leader
