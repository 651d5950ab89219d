#include "collsim/core/topology/text.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

constexpr std::string_view null_neighbor_name = "null";

AdjacencyLists list_neighbors(const VirtualTopology& topology, bool lists_sources) {
  AdjacencyLists lists(topology.get_rank_count());
  for (Rank rank = 0; rank < topology.get_rank_count(); ++rank) {
    lists[rank].resize(lists_sources ? topology.get_in_degree(rank)
                                     : topology.get_out_degree(rank));
    for (int index = 0; index < std::ssize(lists[rank]); ++index) {
      lists[rank][index] = lists_sources ? topology.get_source(rank, index).rank
                                         : topology.get_destination(rank, index).rank;
    }
  }
  return lists;
}

std::string format_grid(const ProcessGrid& grid) {
  std::string text;
  for (const auto [extent, is_periodic] : grid)
    text += fmt::format("{}{}{}", text.empty() ? "" : ",", extent, is_periodic ? "p" : "");
  return text;
}

std::string format_lists(const AdjacencyLists& lists) {
  std::string text;
  for (const std::vector<Rank>& row : lists) {
    text += text.empty() ? "[" : ",[";
    for (const Rank rank : row) {
      if (text.back() != '[') text += ',';
      text += rank == nobody ? std::string{null_neighbor_name} : std::to_string(rank);
    }
    text += ']';
  }
  return text;
}

GridDimension parse_dimension(std::string_view text) {
  text = trim(text);
  const bool is_periodic = text.ends_with('p');
  return {parse_int(text.substr(0, text.size() - (is_periodic ? 1 : 0))), is_periodic};
}

Rank parse_neighbor(std::string_view text) {
  return trim(text) == null_neighbor_name ? nobody : parse_int(trim(text));
}

AdjacencyLists parse_adjacency_lists(std::string_view text) {
  AdjacencyLists lists;
  for (text = trim(text); !text.empty();) {
    const std::size_t end = text.find(']');
    if (!text.starts_with('[') || end == std::string_view::npos)
      throw InputError{"give each rank's neighbours in brackets, as in graph([1],[0],[])"};
    lists.push_back(parse_list(trim(text.substr(1, end - 1)), parse_neighbor));
    text = trim(text.substr(end + 1));
    if (text.starts_with(',')) text = trim(text.substr(1));
  }
  return lists;
}

}  // namespace

AdjacencyLists list_sources(const VirtualTopology& topology) {
  return list_neighbors(topology, true);
}

AdjacencyLists list_destinations(const VirtualTopology& topology) {
  return list_neighbors(topology, false);
}

std::string to_string(const VirtualTopology& topology) {
  using enum VirtualTopology::Kind;
  const ProcessGrid& grid = topology.get_grid();
  if (topology.get_kind() == cartesian) return fmt::format("cart({})", format_grid(grid));
  if (!grid.empty()) return fmt::format("box({})", format_grid(grid));
  const std::string destinations = format_lists(list_destinations(topology));
  if (topology.get_kind() == graph) return fmt::format("graph({})", destinations);
  const AdjacencyLists sources = list_sources(topology);
  const bool are_sources_implied = std::ranges::all_of(sources, [](const std::vector<Rank>& row) {
    return std::ranges::is_sorted(row) && !std::ranges::contains(row, nobody);
  });
  return fmt::format("dist_graph({}{})", destinations,
                     are_sources_implied ? "" : '/' + format_lists(sources));
}

VirtualTopology::Pointer parse_topology(std::string_view text) {
  static constexpr auto names =
      std::to_array<std::string_view>({"cart", "box", "graph", "dist_graph"});
  auto [given_name, arguments] = cut(trim(text), '(');
  const std::string_view name = names[index_of_name("topology", trim(given_name), names)];
  if (!arguments.ends_with(')'))
    throw InputError{"a topology ends in its arguments, as in cart(4p,3) or graph([1],[0])"};
  arguments.remove_suffix(1);
  if (name == "cart")
    return VirtualTopology::make_cartesian(parse_list(arguments, parse_dimension));
  if (name == "box")
    return VirtualTopology::make_box_stencil(parse_list(arguments, parse_dimension));
  if (name == "graph") return VirtualTopology::make_graph(parse_adjacency_lists(arguments));
  const auto [destinations, sources] = cut(arguments, '/');
  return VirtualTopology::make_distributed_graph(parse_adjacency_lists(destinations),
                                                 parse_adjacency_lists(sources));
}

}  // namespace collsim
