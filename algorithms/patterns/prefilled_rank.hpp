#pragma once

#include "collsim/core/comm.hpp"

namespace collsim::algorithms {

/// A rank that has all the data before an allgather starts, as the root of a broadcast does.
/// Nothing is sent to it. There need not be one.
struct PrefilledRank {
  Rank rank = nobody;

  Rank destination(Rank peer) const { return peer == rank ? nobody : peer; }
  Rank source(const Comm& comm, Rank peer) const { return comm.rank() == rank ? nobody : peer; }
};

}  // namespace collsim::algorithms
