#include "collsim/algorithms/patterns/shifted_trees.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_sparbit {
namespace {

// The distance halves and the number of blocks doubles in each step. The blocks are not in a row,
// so each is a message of its own (Loch and Koslovski, 2021).
// Cost: ceil(log2(p)) * latency + (p - 1) * block / bandwidth, in p - 1 messages.
Task sparbit(Comm comm, Allgather call) {
  const Ring ring{comm};
  const ShiftedTrees trees{comm.size(), comm.size()};
  comm.copy(call.input, call.output[comm.rank()]);
  Requests requests = comm.requests();
  for (int index = 0; index < trees.steps(); ++index) {
    const ShiftedTrees::Step step = trees[index];
    const auto outgoing = SpacedBlocks::upstream(comm, call.output, step);
    const auto incoming = SpacedBlocks::downstream(comm, call.output, step);
    for (int block = 0; block < outgoing.count(); ++block) {
      requests.add(comm.start_receive(incoming[block], ring.behind(step.distance)));
      requests.add(comm.start_send(outgoing[block], ring.ahead(step.distance)));
    }
    co_await requests.wait_all();
  }
}

const Registration registration{
    sparbit,
    {.name = "sparbit",
     .serves = {{Collective::allgather, 7, "", "sparbit"}, {Collective::allgatherv, 6}},
     .summary =
         "The distance halves and the blocks double in each step, each block in its own message."}};

}  // namespace
}  // namespace collsim::algorithms::allgather_sparbit
