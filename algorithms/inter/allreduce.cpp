#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_allreduce {
namespace {

// Cost: a reduce and a bcast in a group, and latency + n / bandwidth.
Task reduce_exchange_bcast(Comm comm, Allreduce call) {
  const Slice sum = comm.rank() == 0 ? comm.scratch(call.input) : Slice{};
  co_await dispatch(comm.local(), Collective::reduce, Reduce{call.input, sum, 0});
  if (comm.rank() == 0) co_await comm.exchange(sum, 0, call.output, 0);
  co_await dispatch(comm.local(), Collective::bcast, Bcast{call.output, 0});
}

const Registration registration{
    reduce_exchange_bcast,
    {.name = "reduce_exchange_bcast",
     .serves = {{Collective::allreduce, 0, "reduce_exchange_bcast"}},
     .communicator = CommunicatorKind::inter,
     .summary =
         "Each group reduces to its leader; the leaders swap the results and broadcast them.",
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::inter_allreduce
