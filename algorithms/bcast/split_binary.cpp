#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/together.hpp"

namespace collsim::algorithms::bcast_split_binary {
namespace {

Task down_one_side(const Comm& comm, Bcast call, int side, Bytes segment) {
  const RootedRing ring{comm, call.root};
  const Slice half = Blocks{call.data, 2}[side];
  if (ring.position() == 0) {
    return tree_bcast(comm, BinaryTree{call.root, nobody, ring.rank_at(1 + side), nobody}, half,
                      segment);
  }
  if ((ring.position() - 1) % 2 != side) return {};
  return tree_bcast(comm, level_order_tree(comm, call.root), half, segment);
}

// Each half of the data flows down one side of a binary tree. Then every rank swaps halves with its
// opposite number on the other side, and the root serves a rank that has none.
// Cost: a binary tree bcast of n / 2, and latency + n / 2 / bandwidth.
Task split_binary(Comm comm, Bcast call, Bytes segment) {
  co_await together(comm, down_one_side(comm, call, 0, segment),
                    down_one_side(comm, call, 1, segment));

  const RootedRing ring{comm, call.root};
  const Blocks halves{call.data, 2};
  const int position = ring.position();
  const int unpaired = comm.size() % 2 == 0 ? comm.size() - 1 : comm.size();
  if (position == 0) {
    co_await comm.send(halves[1], ring.rank_at(unpaired));
  } else if (position == unpaired) {
    co_await comm.receive(halves[1], call.root);
  } else {
    const int side = (position - 1) % 2;
    const Rank opposite = ring.rank_at(position + 1 - 2 * side);
    co_await comm.exchange(halves[side], opposite, halves[1 - side], opposite);
  }
}

const Registration registration{
    split_binary,
    {.name = "split_binary",
     .serves = {{Collective::bcast, 4}},
     .summary = "Each half flows down one side of a binary tree, and then the sides swap.",
     .parameters = {Parameter::segment(kibibytes(64))}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_split_binary
