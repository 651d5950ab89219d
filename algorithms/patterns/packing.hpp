#pragma once

#include <concepts>

#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/strided_slice.hpp"

namespace collsim::algorithms {

// Moving pieces that lie apart to and from one slice, in which they follow each other. An executor
// that only keeps time is charged for the whole slice at once and never asks for a piece, so a
// simulation costs as much as its messages, however many blocks they hold.

template <class List>
concept Pieces = requires(const List pieces, int index) {
  { pieces.count() } -> std::same_as<int>;
  { pieces[index] } -> std::same_as<Slice>;
};

/// The pieces that a function gives for the numbers below `size`.
template <class PieceAt>
struct PiecesBy {
  int size;
  PieceAt piece_at;

  int count() const { return size; }
  Slice operator[](int index) const { return piece_at(index); }
};

template <class PieceAt>
PiecesBy(int, PieceAt) -> PiecesBy<PieceAt>;

/// The evenly spaced pieces of one length that start at `index`. A list that knows their number
/// has `get_progression_length(index)`, and its other pieces are then never computed.
StridedSlice find_progression(const Pieces auto& pieces, int index) {
  StridedSlice progression{pieces[index]};
  if (index + 1 == pieces.count()) return progression;
  progression.stride = pieces[index + 1].offset - progression.first.offset;
  if constexpr (requires { pieces.get_progression_length(index); }) {
    progression.count = pieces.get_progression_length(index);
  } else {
    for (int next = index + 1; next < pieces.count() && pieces[next] == progression[next - index];
         ++next)
      ++progression.count;
  }
  return progression;
}

/// Calls `step(progression, parts)` for the pieces and their parts of `packed`, which they must
/// fill.
template <class Step>
void for_each_part(const Pieces auto& pieces, Slice packed, Location where, Step step) {
  for (int index = 0; index < pieces.count();) {
    const StridedSlice progression = find_progression(pieces, index);
    const Count length = progression.first.length;
    step(progression, StridedSlice{take_front(packed, progression.length()).first(length), length,
                                   progression.count});
    index += static_cast<int>(progression.count);
  }
  if (!packed.empty())
    throw Fault{FaultKind::size_mismatch, "the pieces are not as long as their packed form", where};
}

void pack(const Comm& comm, const Pieces auto& pieces, Slice packed,
          Location where = Location::current()) {
  if (comm.endpoint().only_keeps_time()) return comm.endpoint().charge_packing(packed.bytes());
  for_each_part(pieces, packed, where, [&](const StridedSlice& piece, const StridedSlice& part) {
    copy_strided(comm, piece, part, where);
  });
}

void unpack(const Comm& comm, Slice packed, const Pieces auto& pieces,
            Location where = Location::current()) {
  if (comm.endpoint().only_keeps_time()) return comm.endpoint().charge_packing(packed.bytes());
  for_each_part(pieces, packed, where, [&](const StridedSlice& piece, const StridedSlice& part) {
    copy_strided(comm, part, piece, where);
  });
}

/// Reduces each part of `packed` into its piece, on the right.
void add_packed(const Comm& comm, Slice packed, const Pieces auto& pieces,
                Location where = Location::current()) {
  if (comm.endpoint().only_keeps_time()) return comm.reduce(packed, packed, packed, where);
  for_each_part(pieces, packed, where, [&](const StridedSlice& piece, const StridedSlice& part) {
    reduce_strided(comm, piece, part, where);
  });
}

/// Pieces that travel as one message, of `length()` elements.
template <class List>
concept Bundle = Pieces<List> && requires(const List bundle) {
  { bundle.length() } -> std::same_as<Count>;
};

/// Exchanges bundles, step after step. A lone piece travels from where it lies.
class PackedExchange {
 public:
  template <Bundle List>
  Task exchange(Comm comm, List outgoing, Rank to, List incoming, Rank from) {
    const Slice arrived = incoming.count() == 1 ? incoming[0] : room(comm, inbox_, incoming);
    co_await comm.exchange(message(comm, outgoing), to, arrived, from);
    if (incoming.count() > 1) unpack(comm, arrived, incoming);
  }

  /// The same, but what arrives is reduced into `sums`.
  template <Bundle List>
  Task exchange_and_add(Comm comm, List outgoing, Rank to, List sums, Rank from) {
    const Slice arrived = room(comm, inbox_, sums);
    co_await comm.exchange(message(comm, outgoing), to, arrived, from);
    add_packed(comm, arrived, sums);
  }

 private:
  static Slice room(const Comm& comm, Staging& staging, const Bundle auto& bundle) {
    return staging.take(comm, bundle[0], bundle.length());
  }

  Slice message(const Comm& comm, const Bundle auto& bundle) {
    if (bundle.count() == 1) return bundle[0];
    const Slice packed = room(comm, outbox_, bundle);
    pack(comm, bundle, packed);
    return packed;
  }

  Staging outbox_;
  Staging inbox_;
};

}  // namespace collsim::algorithms
