#pragma once

#include <vector>

#include "collsim/core/transfer.hpp"
#include "collsim/core/virtual_topology.hpp"

namespace collsim::importers {

/// The destinations or the sources of `rank`, in the order of their blocks.
inline std::vector<Rank> list_neighbors(const VirtualTopology& topology, Rank rank,
                                        Direction direction, Location where = Location::current()) {
  const bool is_send = direction == Direction::send;
  std::vector<Rank> neighbors(is_send ? topology.get_out_degree(rank, where)
                                      : topology.get_in_degree(rank, where));
  for (int index = 0; index < std::ssize(neighbors); ++index) {
    neighbors[index] =
        (is_send ? topology.get_destination(rank, index) : topology.get_source(rank, index)).rank;
  }
  return neighbors;
}

}  // namespace collsim::importers
