#include "collsim/sim/analysis/demand.hpp"

#include <algorithm>
#include <set>

namespace collsim::sim {
namespace {

/// Walks the edges of the smaller side. An allgather's block crosses once.
double count_neighborhood_elements(const CollectiveSpec& spec, std::span<const EndpointId> sources,
                                   std::span<const EndpointId> destinations) {
  const VirtualTopology::Pointer topology = spec.get_topology();
  const bool walks_sources = sources.size() <= destinations.size();
  std::set<Rank> counted_senders;
  double element_count = 0;
  for (const EndpointId rank : walks_sources ? sources : destinations) {
    const int degree =
        walks_sources ? topology->get_out_degree(rank) : topology->get_in_degree(rank);
    for (int index = 0; index < degree; ++index) {
      const Neighbor peer = walks_sources ? topology->get_destination(rank, index)
                                          : topology->get_source(rank, index);
      if (!std::ranges::binary_search(walks_sources ? destinations : sources, peer.rank)) continue;
      const Neighbor sender = walks_sources ? Neighbor{rank, index} : peer;
      if (is_neighbor_alltoall(spec.collective) || counted_senders.insert(sender.rank).second)
        element_count += static_cast<double>(spec.get_edge_count(sender.rank, sender.block));
    }
  }
  return element_count;
}

}  // namespace

double compute_demand(const CollectiveSpec& spec, std::span<const EndpointId> sources,
                      std::span<const EndpointId> destinations) {
  using enum Collective;
  const Collective collective = spec.collective;
  if (collective == barrier || sources.empty() || destinations.empty()) return 0;
  if (is_neighborhood(collective)) {
    return count_neighborhood_elements(spec, sources, destinations) *
           static_cast<double>(spec.type.size().value);
  }
  if (has_root(collective)) {
    auto& root_side = collective == bcast || is_scatter(collective) ? sources : destinations;
    if (!std::ranges::binary_search(root_side, spec.root)) return 0;
    root_side = {&spec.root, 1};
  }
  if ((collective == scan || collective == exscan) && sources.front() > destinations.back())
    return 0;
  // Operands can be reduced before they cross, and a replicated block crosses once.
  if (is_reduction(collective)) sources = sources.first(1);
  if (has_one_vector(collective) || collective == allgather || collective == allgatherv)
    destinations = destinations.first(1);

  double element_count = 0;
  if (collective == alltoall) {
    element_count = static_cast<double>(spec.block_count(sources[0], destinations[0])) *
                    static_cast<double>(sources.size() * destinations.size());
  } else {
    for (const EndpointId source : sources) {
      for (const EndpointId destination : destinations)
        element_count += static_cast<double>(spec.block_count(source, destination));
    }
  }
  return element_count * static_cast<double>(spec.type.size().value);
}

}  // namespace collsim::sim
