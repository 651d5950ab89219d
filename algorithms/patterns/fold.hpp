#pragma once

#include "collsim/algorithms/patterns/accumulator.hpp"
#include "collsim/algorithms/patterns/partition.hpp"

namespace collsim::algorithms {

/// The members of a fold that differ in one digit, and so meet in one round.
struct Team {
  int size = 0;
  int position = 0;  ///< This rank's digit.
  int first = 0;
  int distance = 0;

  int member(int digit) const { return first + digit * distance; }
  /// The digit of the `index`th of the other members. In each step all members address different
  /// ones, so that none gets all first messages at once.
  int get_other_digit(int index) const {
    const bool is_power_of_two = (size & (size - 1)) == 0;
    return is_power_of_two ? position ^ (index + 1) : (position + index + 1) % size;
  }
};

/// Makes any number of ranks fit a butterfly. The first few ranks pair up with a neighbour, and one
/// of each pair stands in for both, which leaves a power of two of members, in rank order. With a
/// higher radix it leaves a multiple of a power, and the last round has smaller teams.
class Fold {
 public:
  /// A `root` is always a member.
  explicit Fold(const Comm& comm, int radix = 2, Rank root = nobody);

  int size() const { return size_; }
  /// The member that this rank is, or that stands in for it.
  int member() const { return member_; }
  int member_of(Rank rank) const { return rank < 2 * pairs_ ? rank / 2 : rank - pairs_; }
  Rank rank_of(int member) const {
    if (member >= pairs_) return member + pairs_;
    return 2 * member == root_ ? root_ : 2 * member + 1;
  }
  /// The one or two ranks that a member stands for.
  RankRange ranks_of(int member) const {
    return {member + std::min(member, pairs_), member + 1 + std::min(member + 1, pairs_)};
  }

  bool is_member() const { return is_member_; }
  /// The other rank of this one's pair, or nobody.
  Rank fold_peer() const { return fold_peer_; }

  /// None on a rank that is no member. Round 0 joins neighbours.
  int rounds() const { return is_member_ ? rounds_ : 0; }
  Team team(int round) const;
  /// Of the teams whose members are `distance` apart.
  int team_size(int distance) const { return std::min(radix_, size_ / distance); }
  /// The other rank of a team, if the radix is 2.
  Rank partner(int round) const { return rank_of(member_ ^ (1 << round)); }

 private:
  int radix_;
  Rank root_;
  int size_;
  int pairs_;
  int rounds_ = 0;
  int member_;
  Rank fold_peer_;
  bool is_member_;
};

/// Before the rounds: a member adds its fold peer's vector to its own. The sum must outlive the
/// task.
Task fold_in(const Comm& comm, const Fold& fold, Accumulator& sum);

/// After the rounds: a member passes `data` to its fold peer.
inline Wait fold_out(const Comm& comm, const Fold& fold, Slice data) {
  return fold.is_member() ? comm.send(data, fold.fold_peer())
                          : comm.receive(data, fold.fold_peer());
}

}  // namespace collsim::algorithms
