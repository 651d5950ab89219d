#include "collsim/algorithms/patterns/butterfly.hpp"

#include "collsim/algorithms/patterns/scratch.hpp"

namespace collsim::algorithms {

Slice Butterfly::pieces(const Blocks& blocks, int first, int count) const {
  if (blocks.count() == size()) return blocks.range(first, first + count);
  return blocks.range(ranks_of(first).first, ranks_of(first + count - 1).last);
}

int RadixButterfly::pieces_per_part(int distance) const {
  return order_ == Order::far_first ? distance : size() / (distance * team_size(distance));
}

Butterfly::Cut RadixButterfly::cut(int index) const {
  const Team met = team(order_ == Order::near_first ? index : rounds() - 1 - index);
  const int per_part = pieces_per_part(met.distance);
  return {met, piece_ - piece_ % (per_part * met.size), per_part};
}

int RadixButterfly::piece_of(int member) const {
  int piece = 0;
  for (int distance = 1; distance < size(); distance *= team_size(distance)) {
    piece += member / distance % team_size(distance) * pieces_per_part(distance);
  }
  return piece;
}

int RadixButterfly::member_with(int piece) const {
  int member = 0;
  for (int distance = 1; distance < size(); distance *= team_size(distance)) {
    member += piece / pieces_per_part(distance) % team_size(distance) * distance;
  }
  return member;
}

// In each round a rank keeps one part of what it has, sends each teammate the part that that one
// keeps, and adds what they send to its own.
Task reduce_to_pieces(Comm comm, const Butterfly& butterfly, Slice input, Blocks work) {
  Accumulator vector{comm, input, work.whole()};
  co_await fold_in(comm, butterfly, vector);
  if (butterfly.size() == 1) vector.store();

  Blocks held = work.over(vector.value());
  Staging inbox;
  Requests requests = comm.requests();
  for (int index = 0; index < butterfly.rounds(); ++index) {
    const Butterfly::Cut cut = butterfly.cut(index);
    const int others = cut.size - 1;
    const Slice kept = butterfly.part(held, cut, cut.position);
    const Blocks arrivals{inbox.take(comm, kept, kept.length * others), others};
    const auto get_arrival = [&](int digit) { return arrivals[digit - (digit > cut.position)]; };
    for (int other = 0; other < others; ++other) {
      const int digit = cut.get_other_digit(other);
      const Rank peer = butterfly.peer(cut, digit);
      requests.add(comm.start_receive(get_arrival(digit), peer));
      requests.add(comm.start_send(butterfly.part(held, cut, digit), peer));
    }
    co_await requests.wait_all();

    held = work;
    Accumulator sum{comm, kept, butterfly.part(held, cut, cut.position)};
    for (int other = 0; other < others; ++other) {
      const int digit = outward(cut.position, other);
      sum.add(get_arrival(digit), butterfly.peer(cut, digit));
    }
  }
}

// The cuts are undone, last first: a rank sends its teammates all that it has, and gets theirs.
Task share_pieces(Comm comm, const Butterfly& butterfly, Blocks blocks, PrefilledRank prefilled) {
  Requests requests = comm.requests();
  for (int index = butterfly.rounds() - 1; index >= 0; --index) {
    const Butterfly::Cut cut = butterfly.cut(index);
    const Slice held = butterfly.part(blocks, cut, cut.position);
    for (int other = 0; other < cut.size - 1; ++other) {
      const int digit = cut.get_other_digit(other);
      const Rank peer = butterfly.peer(cut, digit);
      requests.add(
          comm.start_receive(butterfly.part(blocks, cut, digit), prefilled.source(comm, peer)));
      requests.add(comm.start_send(held, prefilled.destination(peer)));
    }
    co_await requests.wait_all();
  }
  co_await fold_out(comm, butterfly, blocks.whole());
}

// In each team, the member with the root's digit collects, and the others are done.
Task gather_pieces(Comm comm, const RadixButterfly& butterfly, Blocks blocks, Rank root) {
  Requests requests = comm.requests();
  for (int index = butterfly.rounds() - 1; index >= 0; --index) {
    const Butterfly::Cut cut = butterfly.cut(index);
    const int collector = butterfly.member_of(root) / cut.distance % cut.size;
    if (cut.position != collector) {
      co_await comm.send(butterfly.part(blocks, cut, cut.position), butterfly.peer(cut, collector));
      co_return;
    }
    for (int other = 0; other < cut.size - 1; ++other) {
      const int digit = outward(cut.position, other);
      requests.add(
          comm.start_receive(butterfly.part(blocks, cut, digit), butterfly.peer(cut, digit)));
    }
    co_await requests.wait_all();
  }
}

namespace {

/// The rank whose piece holds this rank's block.
Rank keeper_of_own_block(const Butterfly& butterfly) {
  return butterfly.rank_of(butterfly.member_with(butterfly.member()));
}

/// The ranks whose blocks are in this rank's piece.
RankRange owners_of_piece(const Butterfly& butterfly) {
  return butterfly.is_member() ? butterfly.ranks_of(butterfly.piece_of(butterfly.member()))
                               : RankRange{};
}

}  // namespace

Task butterfly_reduce_scatter(Comm comm, const Butterfly& butterfly, ReduceScatter call) {
  const Blocks work = butterfly.is_member() ? comm.scratch(call.input) : call.input;
  co_await reduce_to_pieces(comm, butterfly, call.input.whole(), work);

  const Rank keeper = keeper_of_own_block(butterfly);
  const RankRange owners = owners_of_piece(butterfly);
  Requests requests = comm.requests();
  for (Rank owner = owners.first; owner < owners.last; ++owner) {
    if (owner != comm.rank()) requests.add(comm.start_send(work[owner], owner));
  }
  if (keeper == comm.rank()) {
    comm.copy(work[keeper], call.output);
  } else {
    requests.add(comm.start_receive(call.output, keeper));
  }
  co_await requests.wait_all();
}

Task butterfly_allgather(Comm comm, const Butterfly& butterfly, Blocks blocks,
                         PrefilledRank prefilled) {
  const Rank keeper = keeper_of_own_block(butterfly);
  const RankRange owners = owners_of_piece(butterfly);
  Requests requests = comm.requests();
  for (Rank owner = owners.first; owner < owners.last; ++owner) {
    if (owner != comm.rank())
      requests.add(comm.start_receive(blocks[owner], prefilled.source(comm, owner)));
  }
  if (keeper != comm.rank())
    requests.add(comm.start_send(blocks[comm.rank()], prefilled.destination(keeper)));
  co_await requests.wait_all();
  co_await share_pieces(comm, butterfly, blocks, prefilled);
}

}  // namespace collsim::algorithms
