#include "collsim/scenarios/call_conditions.hpp"

#include <algorithm>
#include <unordered_set>

namespace collsim::scenarios {

std::optional<int> get_block_ranks_per_node(const std::vector<int>& nodes) {
  if (nodes.empty()) return 1;
  const std::size_t share = std::ranges::count(nodes, nodes.front());
  std::unordered_set<int> seen;
  for (std::size_t rank = 0; rank < nodes.size(); ++rank) {
    const bool fits =
        rank % share == 0 ? seen.insert(nodes[rank]).second : nodes[rank] == nodes[rank - 1];
    if (!fits) return std::nullopt;
  }
  return static_cast<int>(share);
}

std::string list_conditions(const Point& point) {
  const CollectiveSpec& call = point.spec;
  const auto* listed_arrivals = std::get_if<Arrivals::Listed>(&point.arrivals.pattern);
  std::string keys;
  const auto add_if = [&keys](bool applies, std::string_view key) {
    if (applies) (keys += keys.empty() ? "" : " ") += key;
  };
  add_if(call.communicator() == CommunicatorKind::inter, "groups");
  add_if(!get_block_ranks_per_node(call.nodes), "placement");
  add_if(!call.counts.empty() || call.spread != Spread::equal, "counts");
  add_if(is_neighborhood(call.collective), "neighbors");
  add_if(!call.type.is_dense(call.count), "datatype");
  add_if(!point.noise.is_silent(), "noise");
  add_if(point.mode != Mode::blocking, "mode");
  add_if(call.calls > 1, "calls");
  add_if(point.communicators.count > 1, "communicators");
  add_if(listed_arrivals == nullptr || !listed_arrivals->empty(), "arrivals");
  return keys;
}

}  // namespace collsim::scenarios
