#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_scatter_reduce_then_scatter {
namespace {

// Rank 0 gets the whole reduction and scatters it. Both halves are calls of their own, so each
// may be offloaded or fall back in turn.
// Cost: a reduce of p blocks, and a scatter.
template <Collective scatter>
Task reduce_then_scatter(Comm comm, ReduceScatter call) {
  const Blocks sum = comm.rank() == 0 ? comm.scratch(call.input) : Blocks{};
  co_await dispatch(comm, Collective::reduce, Reduce{call.input.whole(), sum.whole(), 0});
  co_await dispatch(comm, scatter, Scatter{sum, call.output, 0});
}

const Registration any_blocks{reduce_then_scatter<Collective::scatterv>,
                              {.name = "reduce_then_scatter",
                               .serves = {{Collective::reduce_scatter, 1}},
                               .summary = "A reduce to rank 0, then a scatterv."}};

const Registration equal_blocks{reduce_then_scatter<Collective::scatter>,
                                {.name = "reduce_then_scatter",
                                 .serves = {{Collective::reduce_scatter_block, 1}},
                                 .summary = "A reduce to rank 0, then a scatter."}};

}  // namespace
}  // namespace collsim::algorithms::reduce_scatter_reduce_then_scatter
