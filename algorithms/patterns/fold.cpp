#include "collsim/algorithms/patterns/fold.hpp"

namespace collsim::algorithms {

namespace {

Task add_folded_operand(Comm comm, Rank fold_peer, Accumulator* sum) {
  const Slice inbox = comm.scratch(sum->value());
  co_await comm.receive(inbox, fold_peer);
  sum->add(inbox, fold_peer);
}

Task hand_over(Comm comm, Rank fold_peer, Slice vector) { co_await comm.send(vector, fold_peer); }

}  // namespace

Fold::Fold(const Comm& comm, int radix, Rank root) : radix_{radix}, root_{root} {
  int power = 1;
  for (; Count{power} * radix <= comm.size(); power *= radix) ++rounds_;
  pairs_ = comm.size() % power;
  size_ = comm.size() - pairs_;
  if (size_ > power) ++rounds_;
  member_ = member_of(comm.rank());
  fold_peer_ = member_ < pairs_ ? comm.rank() ^ 1 : nobody;
  is_member_ = rank_of(member_) == comm.rank();
}

Team Fold::team(int round) const {
  int distance = 1;
  while (round-- > 0) distance *= radix_;
  const int size = team_size(distance);
  const int position = member_ / distance % size;
  return {size, position, member_ - position * distance, distance};
}

Task fold_in(const Comm& comm, const Fold& fold, Accumulator& sum) {
  if (fold.fold_peer() == nobody) return {};
  if (fold.is_member()) return add_folded_operand(comm, fold.fold_peer(), &sum);
  return hand_over(comm, fold.fold_peer(), sum.value());
}

}  // namespace collsim::algorithms
