#include "collsim/audit/program_topology.hpp"

#include <vector>

#include <fmt/format.h>

#include "collsim/core/topology/text.hpp"

namespace collsim::audit {
namespace {

/// C has no empty initialiser, so an empty list gets an element that is not read.
std::string format_initializer(const std::vector<int>& values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const int value : values)
    items.push_back(value == nobody ? "MPI_PROC_NULL" : std::to_string(value));
  return items.empty() ? "{0}" : fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string format_adjacency_arrays(std::string_view name, const AdjacencyLists& lists) {
  std::vector<int> degrees;
  std::vector<std::string> rows;
  for (const std::vector<Rank>& row : lists) {
    degrees.push_back(static_cast<int>(row.size()));
    rows.push_back(format_initializer(row));
  }
  return fmt::format("  const int {0}_counts[] = {1}, {0}s[][BLOCKS] = {{{2}}};\n", name,
                     format_initializer(degrees), fmt::join(rows, ", "));
}

}  // namespace

std::string format_topology_creation(const VirtualTopology& topology) {
  if (topology.get_kind() == VirtualTopology::Kind::cartesian) {
    std::vector<int> extents;
    std::vector<int> periods;
    for (const auto [extent, is_periodic] : topology.get_grid()) {
      extents.push_back(extent);
      periods.push_back(is_periodic ? 1 : 0);
    }
    return fmt::format(
        "  const int extents[] = {}, periods[] = {};\n"
        "  MPI_Cart_create(comm, {}, extents, periods, 0, &comm);\n",
        format_initializer(extents), format_initializer(periods), extents.size());
  }
  const AdjacencyLists destinations = list_destinations(topology);
  if (topology.get_kind() == VirtualTopology::Kind::graph) {
    std::vector<int> row_ends;
    std::vector<Rank> edges;
    for (const std::vector<Rank>& row : destinations) {
      edges.append_range(row);
      row_ends.push_back(static_cast<int>(edges.size()));
    }
    return fmt::format(
        "  const int row_ends[] = {}, edges[] = {};\n"
        "  MPI_Graph_create(comm, RANKS, row_ends, edges, 0, &comm);\n",
        format_initializer(row_ends), format_initializer(edges));
  }
  return format_adjacency_arrays("source", list_sources(topology)) +
         format_adjacency_arrays("destination", destinations) +
         "  int weights[BLOCKS];\n"
         "  for (int i = 0; i < BLOCKS; ++i) weights[i] = 1;\n"
         "  MPI_Dist_graph_create_adjacent(comm, source_counts[rank], sources[rank], weights,\n"
         "      destination_counts[rank], destinations[rank], weights, MPI_INFO_NULL, 0, &comm);\n";
}

}  // namespace collsim::audit
