#pragma once

#include <string>
#include <string_view>

#include "collsim/core/virtual_topology.hpp"

namespace collsim {

/// The ranks of each rank's sources or destinations.
AdjacencyLists list_sources(const VirtualTopology& topology);
AdjacencyLists list_destinations(const VirtualTopology& topology);

/// One of these, without spaces. A periodic dimension ends in `p`.
///
///     cart(4p,3)   box(4p,3)   graph([1,1],[0,0],[])   dist_graph([1,2],[2],[]/[],[0],[1,0])
///
/// A distributed graph lists its destinations, and then its sources unless they are in rank order.
std::string to_string(const VirtualTopology& topology);
/// Throws InputError.
VirtualTopology::Pointer parse_topology(std::string_view text);

}  // namespace collsim
