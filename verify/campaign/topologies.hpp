#pragma once

#include <span>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"

namespace collsim::verify {

/// Topologies of each kind, among them periodic dimensions of size 1 and 2, MPI_PROC_NULL,
/// repeated edges, self edges, isolated ranks and unequal degrees. The list has a fixed length.
std::vector<VirtualTopology::Pointer> list_sample_topologies(int rank_count,
                                                             RandomGenerator& generator);

/// A directed graph without repeated edges or self edges, in which all ranks have the same degree.
VirtualTopology::Pointer make_plain_topology(int rank_count);

/// The same ranks with fewer dimensions, fewer periodic dimensions, or fewer edges.
std::vector<VirtualTopology::Pointer> list_simpler_topologies(const VirtualTopology& topology);

/// Gives `spec` a topology like its own on the sorted `kept_ranks`: a grid with as many
/// dimensions, or the induced subgraph. Counts for each edge give way to uneven ones.
void restrict_topology(CollectiveSpec& spec, std::span<const EndpointId> kept_ranks);

}  // namespace collsim::verify
