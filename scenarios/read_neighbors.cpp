#include "collsim/scenarios/read_neighbors.hpp"

#include <fmt/core.h>

#include "collsim/core/topology/text.hpp"
#include "collsim/scenarios/keys.hpp"

namespace collsim::scenarios {
namespace {

AdjacencyLists read_adjacency_lists(const Value& rows) {
  AdjacencyLists lists(rows.length());
  for (std::size_t rank = 0; rank < lists.size(); ++rank) {
    const Value row = rows[rank];
    lists[rank].resize(row.length());
    for (std::size_t index = 0; index < lists[rank].size(); ++index)
      lists[rank][index] = row[index].is_null() ? nobody : row[index].integer();
  }
  return lists;
}

VirtualTopology::Pointer read_neighbor_graph(const Value& neighbors, const Value& graph) {
  for (const std::string_view key : {"grid", "dimensions", "periodic", "stencil"}) {
    if (const auto value = neighbors.find(key))
      value->fail(fmt::format(R"("{}" and "graph" are mutually exclusive)", key));
  }
  const AdjacencyLists destinations = read_adjacency_lists(graph);
  const auto sources = neighbors.find("sources");
  return neighbors.blame([&] {
    return VirtualTopology::make_distributed_graph(
        destinations, sources ? read_adjacency_lists(*sources) : AdjacencyLists{});
  });
}

std::vector<bool> read_periodic_flags(const Value& periodic) {
  if (!periodic.is_list()) return {periodic.flag()};
  std::vector<bool> flags(periodic.length());
  for (std::size_t index = 0; index < flags.size(); ++index) flags[index] = periodic[index].flag();
  return flags;
}

TopologyPattern read_neighbor_grid(const Section& neighbors) {
  const Value& object = neighbors.object();
  if (const auto sources = object.find("sources")) sources->fail(R"("sources" needs "graph")");
  TopologyPattern pattern;
  neighbors.read("dimensions", pattern.dimension_count);
  if (pattern.dimension_count < 1 ||
      pattern.dimension_count > VirtualTopology::max_dimension_count) {
    neighbors.fail("/dimensions",
                   fmt::format("give a number from 1 to {}", VirtualTopology::max_dimension_count));
  }
  neighbors.read("grid", pattern.extents);
  if (object.find("dimensions") && object.find("grid") &&
      std::ssize(pattern.extents) != pattern.dimension_count) {
    neighbors.fail("/grid", fmt::format(R"(it has {} extents, but "dimensions" is {})",
                                        pattern.extents.size(), pattern.dimension_count));
  }
  if (const auto periodic = object.find("periodic"))
    pattern.periodic = read_periodic_flags(*periodic);
  if (const auto stencil = neighbors.one("stencil"))
    pattern.has_diagonals = stencil->choice("stencil", keys::of("star", "box")) == 1;
  return pattern;
}

}  // namespace

TopologyPattern read_neighbors(const Section& section) {
  const auto neighbors = section.one("neighbors");
  if (!neighbors) return {};
  if (neighbors->is_text()) return {.fixed = neighbors->parse(parse_topology)};
  neighbors->allow_keys(keys::neighbors);
  if (const auto graph = neighbors->find("graph"))
    return {.fixed = read_neighbor_graph(*neighbors, *graph)};
  return read_neighbor_grid(section.inner("neighbors", *neighbors));
}

}  // namespace collsim::scenarios
