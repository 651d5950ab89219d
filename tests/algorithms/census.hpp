#pragma once

#include <string_view>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::testing {

/// A call of `count` bytes, or of as many one-byte elements, named as in `allreduce/ring`.
CollectiveSpec make_spec(std::string_view name, int ranks, Count count);

/// Every algorithm but `auto`.
std::vector<const Algorithm*> catalogue(CommunicatorKind kind);

/// What a call sends, on a network where every message takes one step.
struct Census {
  struct Sent {
    int step;
    Rank from;
    Rank to;
    Count bytes;

    auto operator<=>(const Sent&) const = default;
  };

  explicit Census(const CollectiveSpec& spec);

  std::vector<Sent> messages;  ///< Sorted.
  int steps = 0;
  Count max_sent = 0;        ///< The bytes of the rank that sends most.
  Count max_operations = 0;  ///< The transfers, copies and reductions of the busiest rank.
};

}  // namespace collsim::testing
