#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim::algorithms::scan_two_level {
namespace {

// Each node scans by itself. Its leader learns from the others what comes before the node, and all
// its ranks put that in front.
// Cost: a scan and a bcast in a node, an exscan across nodes, and one more step.
Task two_level(Comm comm, Scan call, Inner within, Inner across, Inner bcast) {
  const Comm node = comm.node();
  const Rank last = node.size() - 1;
  const bool is_first_node = comm.nodes().node_of(comm.rank()) == 0;
  const Slice before = is_first_node ? call.output.first(0) : comm.scratch(call.output);
  co_await within(node, Collective::scan, call);

  if (node.rank() == 0) {
    const Slice total = last == 0 ? call.output : comm.scratch(call.output);
    if (last > 0) co_await node.receive(total, last);
    co_await across(comm.across_nodes(), Collective::exscan, Scan{total, before});
  } else if (node.rank() == last) {
    co_await node.send(call.output, 0);
  }
  if (is_first_node) co_return;
  co_await bcast(node, Collective::bcast, Bcast{before, 0});
  comm.reduce(before, call.output, call.output);
}

const Registration registration{
    two_level,
    {.name = "two_level",
     .serves = {{Collective::scan, 0, "smp"}},
     .summary = "A scan in each node, an exscan of the nodes' totals, and a bcast in each node.",
     .parameters = {in_node("node", Collective::scan), across_nodes(Collective::exscan),
                    in_node("bcast", Collective::bcast)},
     .needs = {consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::scan_two_level
