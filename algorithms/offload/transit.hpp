#pragma once

#include <algorithm>

#include "collsim/algorithms/offload/node_stage.hpp"

namespace collsim::algorithms::offload {

/// How data is cut and paced on its way through the switches.
struct Pace {
  Bytes fragment;
  int window = 1;        ///< The fragments that may be under way.
  Seconds per_fragment;  ///< A host's work before each one.
  /// If set, a host sends no faster than this.
  std::optional<BytesPerSecond> rate;
  Seconds switch_time;
  /// If set, a switch folds its children's fragments one after another, and no faster than this.
  std::optional<BytesPerSecond> fold_rate;
  int per_link = window;  ///< Of those under way, how many may be on one link at once.
};

/// One reduction through the switches, as every leader and aggregator knows it.
struct Transit {
  Blocks layout;  ///< Its slice gives only the length and the unit.
  Rank source = InterNodePayload::everyone;
  Rank sink = InterNodePayload::everyone;
  Pace pace;
  int ranks_per_block = 1;  ///< If the source is `by_block`.
};

/// Walks the fragments of a transit, in the one order that all take. Even no data is one fragment.
class Fragments {
 public:
  explicit Fragments(const Transit& transit) : transit_{&transit} {}

  bool is_done() const { return block_ == transit_->layout.count(); }
  void advance() {
    if (++index_ < segments().count()) return;
    index_ = 0;
    ++block_;
  }

  /// The current fragment's place in a slice of the transit's length.
  Slice in(Slice whole) const {
    const Slice fragment = segments()[index_];
    return whole.part(fragment.offset - transit_->layout.whole().offset, fragment.length);
  }
  Rank source() const {
    return transit_->source == InterNodePayload::by_block ? block_ * transit_->ranks_per_block
                                                          : transit_->source;
  }

 private:
  Segments segments() const { return {transit_->layout[block_], transit_->pace.fragment}; }

  const Transit* transit_;
  int block_ = 0;
  Count index_ = 0;
};

}  // namespace collsim::algorithms::offload
