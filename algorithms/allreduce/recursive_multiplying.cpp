#include "collsim/algorithms/patterns/fold.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allreduce_recursive_multiplying {
namespace {

// In each round a team of k ranks swap their sums. All add them up from the left, so that they get
// the same bits.
// Cost: ceil(log_k(p)) * (latency + (k - 1) * n / bandwidth), and two more steps for a fold.
Task recursive_multiplying(Comm comm, Allreduce call, int radix) {
  const Fold fold{comm, radix};
  Accumulator first{comm, call.input, call.output};
  co_await fold_in(comm, fold, first);
  Slice sum = first.value();

  const Blocks inbox = scratch_blocks(comm, sum, fold.rounds() > 0 ? fold.team_size(1) : 0);
  Requests requests = comm.requests();
  for (int round = 0; round < fold.rounds(); ++round) {
    const Team team = fold.team(round);
    for (int other = 0; other < team.size - 1; ++other) {
      const int digit = team.get_other_digit(other);
      requests.add(comm.start_receive(inbox[digit], fold.rank_of(team.member(digit))));
      requests.add(comm.start_send(sum, fold.rank_of(team.member(digit))));
    }
    co_await requests.wait_all();

    const auto operand = [&](int digit) { return digit == team.position ? sum : inbox[digit]; };
    Accumulator left{comm, operand(0), inbox[0]};
    for (int digit = 1; digit < team.size - 1; ++digit) left.append(operand(digit));
    comm.reduce(left.value(), operand(team.size - 1), call.output);
    sum = call.output;
  }
  if (fold.is_member()) comm.copy(sum, call.output);
  co_await fold_out(comm, fold, call.output);
}

const Registration registration{
    recursive_multiplying,
    {.name = "recursive_multiplying",
     .serves = {{Collective::allreduce, 0, "", "knomial"}},
     .summary = "Teams of k ranks swap whole vectors, at distances that grow k-fold.",
     .parameters = {Parameter::radix(4)},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::allreduce_recursive_multiplying
