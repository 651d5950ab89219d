#include "collsim/algorithms/patterns/accumulator.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::scan_recursive_doubling {
namespace {

// Pairs at doubling distances swap the totals of their groups. A total from below also goes into
// the rank's own result.
// Cost: ceil(log2(p)) * (latency + n / bandwidth).
template <bool inclusive>
Task recursive_doubling(Comm comm, Scan call) {
  const Slice inbox = comm.scratch(call.input);
  Accumulator total{comm, call.input, comm.scratch(call.input)};
  Accumulator prefix{comm, inclusive ? call.input : call.output, call.output};
  for (int bit = 1; bit < comm.size(); bit *= 2) {
    const Rank peer = comm.rank() ^ bit;
    if (peer >= comm.size()) continue;
    co_await comm.exchange(total.value(), peer, inbox, peer);
    if (2 * bit < comm.size()) total.add(inbox, peer);
    if (peer > comm.rank()) continue;
    const bool is_first_operand = !inclusive && comm.rank() % bit == 0;
    is_first_operand ? comm.copy(inbox, call.output) : prefix.prepend(inbox);
  }
  prefix.store();
}

const Registration scan{
    recursive_doubling<true>,
    {.name = "recursive_doubling",
     .serves = {{Collective::scan, 2, "recursive_doubling"}},
     .summary = "Pairs at doubling distances swap the totals of their groups."}};

const Registration exscan{
    recursive_doubling<false>,
    {.name = "recursive_doubling",
     .serves = {{Collective::exscan, 2, "recursive_doubling"}},
     .summary = "Pairs at doubling distances swap the totals of their groups."}};

}  // namespace
}  // namespace collsim::algorithms::scan_recursive_doubling
