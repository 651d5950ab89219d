#include "collsim/algorithms/patterns/accumulator.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_local_reduction {
namespace {

void add_up(const Comm& comm, const Blocks& operands, Slice result) {
  Accumulator sum{comm, operands[0], result};
  for (int index = 1; index < operands.count(); ++index) sum.append(operands[index]);
  sum.store();
}

// Every rank gets every vector, and adds them all up itself.
// Cost: an allgather of blocks of n, and p - 1 reductions of n.
Task allgather_reduce(Comm comm, Allreduce call) {
  const Blocks vectors = scratch_blocks(comm, call.input, comm.size());
  co_await dispatch(comm, Collective::allgather, Allgather{call.input, vectors});
  add_up(comm, vectors, call.output);
}

// Each rank gets one block of every vector, adds those up, and shares the sum.
// Cost: an alltoallv and an allgatherv of blocks of n / p.
Task alltoall_allgather(Comm comm, Allreduce call) {
  const Blocks sums{call.output, comm.size()};
  const Slice own = sums[comm.rank()];
  const Blocks operands = scratch_blocks(comm, own, comm.size());
  co_await dispatch(comm, Collective::alltoallv, Alltoall{sums.over(call.input), operands});
  add_up(comm, operands, own);
  co_await dispatch(comm, Collective::allgatherv, Allgather{own, sums});
}

const Registration whole_vectors{
    allgather_reduce,
    {.name = "allgather_reduce",
     .serves = {{Collective::allreduce, 7}},
     .summary = "An allgather of whole vectors, which every rank then adds up.",
     .same_bits = true}};

const Registration by_blocks{
    alltoall_allgather,
    {.name = "alltoall_allgather",
     .serves = {{Collective::allreduce}},
     .summary =
         "An all-to-all brings each rank one block of every vector; an allgather shares the sums.",
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_local_reduction
