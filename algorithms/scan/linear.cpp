#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::scan_linear {
namespace {

// Each rank adds its vector to the sum so far, and passes that on.
// Cost: (p - 1) * (latency + n / bandwidth).
template <bool inclusive>
Task linear(Comm comm, Scan call) {
  const Rank next = comm.rank() + 1 < comm.size() ? comm.rank() + 1 : nobody;
  if (comm.rank() == 0) {
    if (inclusive) comm.copy(call.input, call.output);
    co_await comm.send(call.input, next);
    co_return;
  }
  const Slice before = comm.scratch(call.input);
  const Slice sum = inclusive ? call.output : comm.scratch(call.input);
  co_await comm.receive(before, comm.rank() - 1);
  if (inclusive || next != nobody) comm.reduce(before, call.input, sum);
  co_await comm.send(sum, next);
  if (!inclusive) comm.copy(before, call.output);
}

const Registration scan{linear<true>,
                        {.name = "linear",
                         .serves = {{Collective::scan, 1}},
                         .summary = "The sum grows on its way from the first rank to the last."}};

const Registration exscan{linear<false>,
                          {.name = "linear",
                           .serves = {{Collective::exscan, 1}},
                           .summary = "The sum grows on its way from the first rank to the last."}};

}  // namespace
}  // namespace collsim::algorithms::scan_linear
