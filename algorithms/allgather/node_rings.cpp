#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/core/repeated_steps.hpp"

namespace collsim::algorithms::allgather_node_rings {
namespace {

// The ranks at one position of every node form a ring. While a rank passes a block on around its
// ring, it also gives it to the rest of its node, so each block enters a node only once.
// Cost: with m ranks on each of p / m nodes, p / m * (latency + m * block / bandwidth).
Task node_rings(Comm comm, Allgather call) {
  const NodeLayout& layout = comm.nodes();
  const Comm node = comm.node();
  const Comm across = comm.across_nodes();
  const Ring ring{across};
  const Ring node_ring{node};
  const auto block = [&](int distance, Rank position) {
    return call.output[layout.rank_at(ring.behind(distance), position)];
  };
  comm.copy(call.input, call.output[comm.rank()]);
  Requests requests = comm.requests();
  for (const int step : repeated_steps(0, across.size())) {
    const Slice latest = block(step, node.rank());
    if (step + 1 < across.size()) {
      requests.add(across.start_receive(block(step + 1, node.rank()), ring.previous()));
      requests.add(across.start_send(latest, ring.next()));
    }
    for (int distance = 1; distance < node.size(); ++distance) {
      const Rank source = node_ring.behind(distance);
      requests.add(node.start_receive(block(step, source), source));
      requests.add(node.start_send(latest, node_ring.ahead(distance)));
    }
    co_await requests.wait_all();
  }
}

const Registration registration{node_rings,
                                {.name = "node_rings",
                                 .serves = {{Collective::allgather}, {Collective::allgatherv}},
                                 .summary = "A ring across the nodes for each position in them; a "
                                            "rank shares what arrives with its node.",
                                 .needs = {equal_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::allgather_node_rings
