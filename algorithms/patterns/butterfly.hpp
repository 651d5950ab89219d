#pragma once

#include "collsim/algorithms/patterns/fold.hpp"
#include "collsim/algorithms/patterns/prefilled_rank.hpp"
#include "collsim/core/arguments.hpp"

namespace collsim::algorithms {

/// A fold whose members cut a vector down round by round, until each has one piece, or put the
/// pieces together again. A piece is one block, or a member's blocks if there is one per rank.
/// The tasks that take a butterfly need it to outlive them.
class Butterfly : public Fold {
 public:
  /// One cut: each member of a team keeps one part of what they all had.
  struct Cut : Team {
    int first_piece = 0;
    int pieces_per_part = 0;
  };

  using Fold::Fold;
  Butterfly(const Butterfly&) = delete;
  Butterfly& operator=(const Butterfly&) = delete;
  virtual ~Butterfly() = default;

  /// The cuts are numbered from 0 below `rounds()`.
  virtual Cut cut(int index) const = 0;
  /// The piece that a member has when all cuts are made, and the reverse.
  virtual int piece_of(int member) const = 0;
  virtual int member_with(int piece) const = 0;

  Slice pieces(const Blocks& blocks, int first, int count) const;
  Slice part(const Blocks& blocks, const Cut& cut, int digit) const {
    return pieces(blocks, cut.first_piece + digit * cut.pieces_per_part, cut.pieces_per_part);
  }
  Rank peer(const Cut& cut, int digit) const { return rank_of(cut.member(digit)); }
};

/// Who meets first while a vector is being cut. Joining goes the other way.
enum class Order : std::uint8_t {
  /// Keeps operands in rank order. A member's piece is its own number with the digits reversed.
  near_first,
  /// Needs a commutative op. A member's piece is its own.
  far_first,
};

/// The usual butterfly, whose teams differ in one digit.
class RadixButterfly final : public Butterfly {
 public:
  RadixButterfly(const Comm& comm, Order order, int radix = 2, Rank root = nobody)
      : Butterfly{comm, radix, root}, order_{order}, piece_{piece_of(member())} {}

  Cut cut(int index) const override;
  int piece_of(int member) const override;
  int member_with(int piece) const override;

 private:
  int pieces_per_part(int distance) const;

  Order order_;
  int piece_;
};

/// Recursive halving: leaves in `work` the reduction of each member's piece. `work` may be the
/// input.
Task reduce_to_pieces(Comm comm, const Butterfly& butterfly, Slice input, Blocks work);

/// Recursive doubling: gives all the pieces to every rank, member or not.
Task share_pieces(Comm comm, const Butterfly& butterfly, Blocks blocks,
                  PrefilledRank prefilled = {});

/// Gives all the pieces to the butterfly's root.
Task gather_pieces(Comm comm, const RadixButterfly& butterfly, Blocks blocks, Rank root);

// Whole collectives. Where a block is not in its own rank's piece, it takes one more message.

Task butterfly_reduce_scatter(Comm comm, const Butterfly& butterfly, ReduceScatter call);
/// Each rank starts with its own block in place.
Task butterfly_allgather(Comm comm, const Butterfly& butterfly, Blocks blocks,
                         PrefilledRank prefilled = {});

}  // namespace collsim::algorithms
