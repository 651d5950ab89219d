#pragma once

#include <string_view>

#include "collsim/core/arguments.hpp"

namespace collsim {

class Comm;
class NodeLayout;
class NodeMap;
struct CallContext;

/// What all ranks of a call know alike. A choice made from these cannot split the ranks.
struct Facts {
  Collective collective = Collective::barrier;
  CommunicatorKind communicator = CommunicatorKind::intra;
  int ranks = 1;  ///< Of both groups on an inter-communicator.
  /// The elements in the whole vector for bcast, reduce, allreduce and the scans, and otherwise in
  /// one block: the mean, rounded up, where blocks differ, and 0 where only some ranks know them.
  Count count = 0;
  Bytes size;  ///< The bytes in `count` elements.
  bool op_commutes = true;

  /// Only on an intra-communicator.
  const NodeLayout& nodes() const;

  const NodeMap* node_map = nullptr;
  Group group;
  Rank root = 0;                              ///< Of a rooted call on an intra-communicator.
  const VirtualTopology* topology = nullptr;  ///< Of a neighbourhood collective.
};

Facts facts_of(const Invocation& call, const Membership& membership, const CallContext& context);
Facts facts_of(const Invocation& call, const Comm& comm);

/// Something that an algorithm needs of a call.
struct Precondition {
  std::string_view description;  ///< Completes "It needs ...".
  bool (*holds)(const Facts&) = nullptr;
  /// In place of `holds`, for a precondition whose bound is known only at run time.
  bool (*holds_for_bound)(const Facts&, Count bound) = nullptr;
  Count bound = 0;

  bool is_met(const Facts& facts) const {
    return holds != nullptr ? holds(facts) : holds_for_bound(facts, bound);
  }
};

extern const Precondition commutative_op;
extern const Precondition power_of_two_ranks;
extern const Precondition even_ranks;
extern const Precondition two_ranks;

}  // namespace collsim
