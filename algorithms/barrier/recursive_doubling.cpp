#include "collsim/algorithms/patterns/fold.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::barrier_recursive_doubling {
namespace {

// In each round a team of k ranks signal one another.
// Cost: ceil(log_k(p)) * latency, and two more steps for a fold.
Task recursive_multiplying(Comm comm, Barrier /*call*/, int radix) {
  const Fold fold{comm, radix};
  co_await comm.send(Slice{}, fold.is_member() ? nobody : fold.fold_peer());
  co_await comm.receive(Slice{}, fold.is_member() ? fold.fold_peer() : nobody);
  Requests requests = comm.requests();
  for (int round = 0; round < fold.rounds(); ++round) {
    const Team team = fold.team(round);
    for (int other = 0; other < team.size - 1; ++other) {
      const Rank peer = fold.rank_of(team.member(team.get_other_digit(other)));
      requests.add(comm.start_receive(Slice{}, peer));
      requests.add(comm.start_send(Slice{}, peer));
    }
    co_await requests.wait_all();
  }
  co_await fold_out(comm, fold, Slice{});
}

Task recursive_doubling(Comm comm, Barrier call) { return recursive_multiplying(comm, call, 2); }

const Registration radix_two{recursive_doubling,
                             {.name = "recursive_doubling",
                              .serves = {{Collective::barrier, 3}},
                              .summary = "Pairs signal each other at doubling distances."}};

const Registration any_radix{
    recursive_multiplying,
    {.name = "recursive_multiplying",
     .serves = {{Collective::barrier, 0, "", "knomial"}},
     .summary = "Teams of k ranks signal one another, at distances that grow k-fold.",
     .parameters = {Parameter::radix(4)}}};

}  // namespace
}  // namespace collsim::algorithms::barrier_recursive_doubling
