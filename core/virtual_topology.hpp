#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "collsim/core/group.hpp"
#include "collsim/core/location.hpp"

namespace collsim {

/// The other end of an edge.
struct Neighbor {
  Rank rank = nobody;  ///< `nobody` stands for MPI_PROC_NULL.
  /// The index of the same edge at that rank: among its destinations for a source, and among its
  /// sources for a destination.
  int block = 0;
};

struct GridDimension {
  int extent = 1;
  bool is_periodic = true;

  auto operator<=>(const GridDimension&) const = default;
};

/// The last dimension varies fastest with the rank, as in MPI_Cart_create.
using ProcessGrid = std::vector<GridDimension>;
/// A list of neighbours for each rank.
using AdjacencyLists = std::vector<std::vector<Rank>>;

/// The sources and destinations of all ranks of a communicator, in the order of MPI's blocks.
/// Edges may repeat, and may lead from a rank to itself.
class VirtualTopology {
 public:
  enum class Kind : std::uint8_t { cartesian, graph, distributed_graph };
  using Pointer = std::shared_ptr<const VirtualTopology>;

  static constexpr int max_dimension_count = 32;
  /// Of a graph or a stencil. A Cartesian topology stores no edges.
  static constexpr Count max_edge_count = Count{1} << 25;

  // The factories throw InputError.
  /// Each dimension has a neighbour in the negative and then one in the positive direction. The
  /// block that is sent in one direction is received from the opposite one.
  static Pointer make_cartesian(ProcessGrid grid);
  /// A distributed graph in which a rank is adjacent to all that surround it, diagonals included.
  static Pointer make_box_stencil(ProcessGrid grid);
  /// The lists must be symmetric. The kth edge to a rank matches the kth edge from it.
  static Pointer make_graph(const AdjacencyLists& neighbors);
  /// Edges match as in a graph. If `sources` is empty, each rank's sources are in rank order.
  static Pointer make_distributed_graph(const AdjacencyLists& destinations,
                                        const AdjacencyLists& sources = {});

  Kind get_kind() const { return kind_; }
  int get_rank_count() const { return rank_count_; }
  /// Empty unless it is Cartesian or a box stencil.
  const ProcessGrid& get_grid() const { return grid_; }

  // A degree counts the neighbours that are `nobody` too. These throw a Fault for a rank or an
  // index that is out of range.
  int get_in_degree(Rank rank, Location where = Location::current()) const;
  int get_out_degree(Rank rank, Location where = Location::current()) const;
  Neighbor get_source(Rank rank, int index, Location where = Location::current()) const;
  Neighbor get_destination(Rank rank, int index, Location where = Location::current()) const;

  /// The source whose receive is posted at `position`, so that repeated edges match sends that
  /// are posted in the order of the destinations.
  int get_receive_index(int position) const {
    return kind_ == Kind::cartesian ? position ^ 1 : position;
  }
  /// The sum of the out-degrees of the ranks below `rank`, which may be the rank count.
  Count count_edges_before(Rank rank) const;
  Count count_edges() const { return count_edges_before(rank_count_); }
  int get_max_degree() const { return max_degree_; }

 private:
  /// Compressed sparse rows.
  struct EdgeTable {
    std::vector<int> row_starts{0};
    std::vector<Neighbor> neighbors;

    void append_row(std::span<const Rank> ranks);
  };

  explicit VirtualTopology(Kind kind, ProcessGrid grid = {});
  static Pointer make_from_lists(Kind kind, const AdjacencyLists& destinations,
                                 const AdjacencyLists& sources);
  void match_edges();
  int get_degree(const EdgeTable& table, Rank rank, Location where) const;
  Neighbor get_neighbor(const EdgeTable& table, Rank rank, int index, Location where) const;
  /// `rank` moved by `step` along a dimension, or `nobody`.
  Rank shift_rank(Rank rank, int dimension, int step) const;

  Kind kind_;
  int rank_count_ = 1;
  int max_degree_ = 0;
  ProcessGrid grid_;
  std::vector<int> strides_;
  EdgeTable sources_;
  EdgeTable destinations_;
};

}  // namespace collsim
