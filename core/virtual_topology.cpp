#include "collsim/core/virtual_topology.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/fault.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

struct EdgeEnd {
  Rank sender;
  Rank receiver;
  int index;  ///< In the list of the rank at this end.

  std::pair<Rank, Rank> get_ranks() const { return {sender, receiver}; }
  auto operator<=>(const EdgeEnd&) const = default;
};

void check_edge_count(double edge_count) {
  if (edge_count <= static_cast<double>(VirtualTopology::max_edge_count)) return;
  throw InputError{fmt::format("the topology has {:.0f} edges, above the limit of {}", edge_count,
                               VirtualTopology::max_edge_count)};
}

void check_adjacency_lists(const AdjacencyLists& lists) {
  if (lists.empty() || std::ssize(lists) > max_ranks)
    throw InputError{fmt::format("a graph has from 1 to {} ranks", max_ranks)};
  double edge_count = 0;
  for (Rank rank = 0; rank < std::ssize(lists); ++rank) {
    edge_count += static_cast<double>(lists[rank].size());
    for (const Rank neighbor : lists[rank]) {
      if (neighbor == nobody || (neighbor >= 0 && neighbor < std::ssize(lists))) continue;
      throw InputError{fmt::format("the neighbour {} of rank {} is not a rank from 0 to {}",
                                   neighbor, rank, lists.size() - 1)};
    }
  }
  check_edge_count(edge_count);
}

}  // namespace

void VirtualTopology::EdgeTable::append_row(std::span<const Rank> ranks) {
  for (const Rank rank : ranks) neighbors.push_back({rank});
  row_starts.push_back(static_cast<int>(neighbors.size()));
}

VirtualTopology::VirtualTopology(Kind kind, ProcessGrid grid)
    : kind_{kind}, grid_{std::move(grid)}, strides_(grid_.size()) {
  if (std::ssize(grid_) > max_dimension_count)
    throw InputError{fmt::format("a grid has at most {} dimensions", max_dimension_count)};
  for (std::size_t dimension = grid_.size(); dimension-- > 0;) {
    const int extent = grid_[dimension].extent;
    if (extent < 1) throw InputError{fmt::format("the extent {} is not at least 1", extent)};
    if (extent > max_ranks / rank_count_)
      throw InputError{fmt::format("a grid has at most {} ranks", max_ranks)};
    strides_[dimension] = rank_count_;
    rank_count_ *= extent;
  }
}

VirtualTopology::Pointer VirtualTopology::make_cartesian(ProcessGrid grid) {
  VirtualTopology topology{Kind::cartesian, std::move(grid)};
  topology.max_degree_ = 2 * static_cast<int>(topology.grid_.size());
  return std::make_shared<const VirtualTopology>(std::move(topology));
}

VirtualTopology::Pointer VirtualTopology::make_box_stencil(ProcessGrid grid) {
  VirtualTopology topology{Kind::distributed_graph, std::move(grid)};
  const int dimension_count = static_cast<int>(topology.grid_.size());
  check_edge_count((std::pow(3.0, dimension_count) - 1) * topology.rank_count_);
  std::vector<Rank> row;
  std::vector<Rank> expanded;
  for (Rank rank = 0; rank < topology.rank_count_; ++rank) {
    row.assign(1, rank);
    for (int dimension = 0; dimension < dimension_count; ++dimension) {
      expanded.clear();
      for (const Rank origin : row) {
        for (const int step : {-1, 0, 1})
          expanded.push_back(topology.shift_rank(origin, dimension, step));
      }
      row.swap(expanded);
    }
    row.erase(row.begin() + std::ssize(row) / 2);
    std::erase(row, nobody);
    topology.destinations_.append_row(row);
    // A block that is sent by an offset is received from the opposite offset.
    std::ranges::reverse(row);
    topology.sources_.append_row(row);
  }
  topology.match_edges();
  return std::make_shared<const VirtualTopology>(std::move(topology));
}

VirtualTopology::Pointer VirtualTopology::make_graph(const AdjacencyLists& neighbors) {
  return make_from_lists(Kind::graph, neighbors, neighbors);
}

VirtualTopology::Pointer VirtualTopology::make_distributed_graph(const AdjacencyLists& destinations,
                                                                 const AdjacencyLists& sources) {
  if (!sources.empty()) return make_from_lists(Kind::distributed_graph, destinations, sources);
  check_adjacency_lists(destinations);
  AdjacencyLists transposed(destinations.size());
  for (Rank rank = 0; rank < std::ssize(destinations); ++rank) {
    for (const Rank destination : destinations[rank]) {
      if (destination != nobody) transposed[destination].push_back(rank);
    }
  }
  return make_from_lists(Kind::distributed_graph, destinations, transposed);
}

VirtualTopology::Pointer VirtualTopology::make_from_lists(Kind kind,
                                                          const AdjacencyLists& destinations,
                                                          const AdjacencyLists& sources) {
  if (sources.size() != destinations.size()) {
    throw InputError{fmt::format("there are {} lists of sources and {} lists of destinations",
                                 sources.size(), destinations.size())};
  }
  check_adjacency_lists(destinations);
  check_adjacency_lists(sources);
  VirtualTopology topology{kind};
  topology.rank_count_ = static_cast<int>(destinations.size());
  for (const std::vector<Rank>& row : destinations) topology.destinations_.append_row(row);
  for (const std::vector<Rank>& row : sources) topology.sources_.append_row(row);
  topology.match_edges();
  return std::make_shared<const VirtualTopology>(std::move(topology));
}

void VirtualTopology::match_edges() {
  const auto list_ends = [this](const EdgeTable& table) {
    std::vector<EdgeEnd> ends;
    ends.reserve(table.neighbors.size());
    for (Rank rank = 0; rank < rank_count_; ++rank) {
      const int degree = get_degree(table, rank, {});
      max_degree_ = std::max(max_degree_, degree);
      for (int index = 0; index < degree; ++index) {
        const Rank peer = table.neighbors[table.row_starts[rank] + index].rank;
        if (peer == nobody) continue;
        ends.push_back(&table == &sources_ ? EdgeEnd{peer, rank, index}
                                           : EdgeEnd{rank, peer, index});
      }
    }
    std::ranges::sort(ends);
    return ends;
  };
  const std::vector<EdgeEnd> sends = list_ends(destinations_);
  const std::vector<EdgeEnd> receives = list_ends(sources_);
  const auto [send, receive] =
      std::ranges::mismatch(sends, receives, {}, &EdgeEnd::get_ranks, &EdgeEnd::get_ranks);
  if (send != sends.end() || receive != receives.end()) {
    const bool has_extra_send =
        receive == receives.end() || (send != sends.end() && *send < *receive);
    const EdgeEnd& edge = has_extra_send ? *send : *receive;
    throw InputError{fmt::format(
        "ranks {0} and {1} list different numbers of edges from {0} to {1}{2}", edge.sender,
        edge.receiver, kind_ == Kind::graph ? "; a graph topology must be symmetric" : "")};
  }
  for (std::size_t edge = 0; edge < sends.size(); ++edge) {
    const auto [sender, receiver, send_index] = sends[edge];
    const int receive_index = receives[edge].index;
    destinations_.neighbors[destinations_.row_starts[sender] + send_index].block = receive_index;
    sources_.neighbors[sources_.row_starts[receiver] + receive_index].block = send_index;
  }
}

Rank VirtualTopology::shift_rank(Rank rank, int dimension, int step) const {
  if (rank == nobody) return nobody;
  const auto [extent, is_periodic] = grid_[dimension];
  const int coordinate = rank / strides_[dimension] % extent;
  const int target = coordinate + step;
  if (!is_periodic && (target < 0 || target >= extent)) return nobody;
  return rank + ((target + extent) % extent - coordinate) * strides_[dimension];
}

int VirtualTopology::get_degree(const EdgeTable& table, Rank rank, Location where) const {
  if (rank < 0 || rank >= rank_count_) {
    throw Fault{FaultKind::bad_peer,
                fmt::format("{} is not a rank of the topology, from 0 to {}",
                            rank == nobody ? "nobody" : std::to_string(rank), rank_count_ - 1),
                where};
  }
  if (kind_ == Kind::cartesian) return max_degree_;
  return table.row_starts[rank + 1] - table.row_starts[rank];
}

Neighbor VirtualTopology::get_neighbor(const EdgeTable& table, Rank rank, int index,
                                       Location where) const {
  if (const int degree = get_degree(table, rank, where); index < 0 || index >= degree) {
    throw Fault{FaultKind::out_of_bounds,
                fmt::format("the index {} is not among the {} {} of rank {}", index, degree,
                            &table == &sources_ ? "sources" : "destinations", rank),
                where};
  }
  if (kind_ != Kind::cartesian) return table.neighbors[table.row_starts[rank] + index];
  return {shift_rank(rank, index / 2, index % 2 == 0 ? -1 : 1), index ^ 1};
}

int VirtualTopology::get_in_degree(Rank rank, Location where) const {
  return get_degree(sources_, rank, where);
}

int VirtualTopology::get_out_degree(Rank rank, Location where) const {
  return get_degree(destinations_, rank, where);
}

Neighbor VirtualTopology::get_source(Rank rank, int index, Location where) const {
  return get_neighbor(sources_, rank, index, where);
}

Neighbor VirtualTopology::get_destination(Rank rank, int index, Location where) const {
  return get_neighbor(destinations_, rank, index, where);
}

Count VirtualTopology::count_edges_before(Rank rank) const {
  return kind_ == Kind::cartesian ? Count{rank} * max_degree_ : destinations_.row_starts[rank];
}

}  // namespace collsim
