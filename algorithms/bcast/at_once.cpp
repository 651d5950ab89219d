#include <bit>

#include "collsim/algorithms/patterns/knomial_tree.hpp"
#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::bcast_at_once {
namespace {

// A rank starts its sends to all its children together. That saves waiting when the data is short.
// When it is long they divide the rank's link, and the largest subtree is served no sooner.

/// A binomial tree with its short hops first: a rank's parent is its position less the highest bit.
class MirroredTree {
 public:
  MirroredTree(const Comm& comm, Rank root)
      : ring_{comm, root},
        span_{static_cast<int>(std::bit_ceil(static_cast<unsigned>(ring_.position()) + 1))} {}

  Rank top() const { return ring_.rank_at(0); }
  Rank parent() const { return span_ == 1 ? nobody : ring_.rank_at(ring_.position() - span_ / 2); }
  int child_count() const {
    const int beyond = ring_.size() - 1 - ring_.position();
    return static_cast<int>(std::bit_width(static_cast<unsigned>(beyond / span_)));
  }
  Rank child(int index) const { return ring_.rank_at(ring_.position() + (span_ << index)); }

 private:
  RootedRing ring_;
  int span_;  ///< The distance to the first child.
};

template <class Shape>
struct AtOnce : Shape {
  int width() const { return this->child_count(); }
};

// Cost: with d = ceil(log_k(p)), d * latency + (k - 1) * d * (d + 1) / 2 * n / bandwidth.
Task knomial_at_once(Comm comm, Bcast call, int radix, Bytes segment) {
  return tree_bcast(comm, AtOnce<KnomialTree>{{comm, call.root, radix}}, call.data, segment);
}

// Cost: the same, with k = 2.
Task binomial_at_once(Comm comm, Bcast call, Bytes segment) {
  return tree_bcast(comm, AtOnce<MirroredTree>{{comm, call.root}}, call.data, segment);
}

const Registration any_radix{
    knomial_at_once,
    {.name = "knomial_at_once",
     .serves = {{Collective::bcast, 7, "", "knomial"}},
     .summary = "A k-nomial tree in which a rank sends to all its children at once.",
     .parameters = {Parameter::radix(4), Parameter::segment(Bytes{})}}};

const Registration radix_two{
    binomial_at_once,
    {.name = "binomial_at_once",
     .serves = {{Collective::bcast, 6}},
     .summary =
         "A binomial tree, short hops first, in which a rank sends to all its children at once.",
     .parameters = {Parameter::segment(Bytes{})}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_at_once
