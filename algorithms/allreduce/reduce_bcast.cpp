#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_reduce_bcast {
namespace {

// Both halves are calls of their own, so each may be offloaded or fall back in turn.
// Cost: a reduce and a bcast.
Task reduce_bcast(Comm comm, Allreduce call) {
  const Slice sum = comm.rank() == 0 ? call.output : Slice{};
  co_await dispatch(comm, Collective::reduce, Reduce{call.input, sum, 0});
  co_await dispatch(comm, Collective::bcast, Bcast{call.output, 0});
}

const Registration registration{reduce_bcast,
                                {.name = "reduce_bcast",
                                 .serves = {{Collective::allreduce, 2}},
                                 .summary = "A reduce to rank 0, then a bcast.",
                                 .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_reduce_bcast
