#include "collsim/algorithms/inter/turns.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::inter_reduce_scatter {
namespace {

// Each group ends with the reduction of the other's vectors, cut by its own counts. These first
// bring that reduction to the group's leader.

// Cost: a reduce from the other group, each way in turn.
Task reduce_in_turn(Comm comm, Slice input, Slice sum) {
  for (const Rank root : each_leader_in_turn(comm)) {
    const Reduce reduce{root == 0 ? input : Slice{}, root == this_root ? sum : Slice{}, root};
    co_await dispatch(comm, Collective::reduce, reduce);
  }
}

// Every rank sends its vector to the remote leader, which adds them up in rank order. The leaders'
// own sends do not wait, so both directions run at once.
// Cost: max(p, q) * (latency + n / bandwidth).
Task fold_at_leaders(Comm comm, Slice input, Slice sum) {
  const Request sent = comm.start_send(input, 0);
  if (comm.rank() == 0) {
    const Slice inbox = comm.scratch(sum);
    co_await comm.receive(sum, 0);
    for (Rank peer = 1; peer < comm.remote_size(); ++peer) {
      co_await comm.receive(inbox, peer);
      comm.reduce(sum, inbox, sum);
    }
  }
  co_await comm.wait(sent);
}

template <Task (*reduce)(Comm, Slice, Slice)>
Task then_scatter(Comm comm, Invocation invocation) {
  const auto call = std::get<ReduceScatter>(invocation.arguments);
  const Collective scatter =
      has_counts(invocation.collective) ? Collective::scatterv : Collective::scatter;
  const Blocks sum = comm.rank() == 0 ? comm.scratch(call.input) : Blocks{};
  co_await reduce(comm, call.input.whole(), sum.whole());
  co_await dispatch(comm.local(), scatter, Scatter{sum, call.output, 0});
}

const Registration by_reduces{
    then_scatter<reduce_in_turn>,
    {.name = "remote_reduce_local_scatter",
     .serves = {{Collective::reduce_scatter, 0, "remote_reduce_local_scatter"},
                {Collective::reduce_scatter_block, 0, "remote_reduce_local_scatter"}},
     .communicator = CommunicatorKind::inter,
     .summary = "A reduce to each leader from the other group, then a scatter in its own."}};

const Registration by_leaders{
    then_scatter<fold_at_leaders>,
    {.name = "linear",
     .serves = {{Collective::reduce_scatter}, {Collective::reduce_scatter_block}},
     .communicator = CommunicatorKind::inter,
     .summary = "Every rank sends its vector to the remote leader, which adds them up and scatters "
                "the sum."}};

}  // namespace
}  // namespace collsim::algorithms::inter_reduce_scatter
