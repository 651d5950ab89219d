#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collsim/core/chain/switch_tree.hpp"
#include "collsim/core/datatype/datatype.hpp"
#include "collsim/core/op/op.hpp"
#include "collsim/core/registry/selection.hpp"
#include "collsim/core/virtual_topology.hpp"

namespace collsim {

inline constexpr int max_ranks = 1 << 24;

/// How the counts of blocks vary around a spec's `count`.
enum class Spread : std::uint8_t {
  equal,
  /// From zero to twice the count. In a plain allgather or all-to-all on an inter-communicator,
  /// the two groups send blocks of different sizes.
  uneven,
  /// Most blocks are empty.
  sparse,
};

/// A collective call as a whole, from which each rank's arguments follow.
/// Ranks are numbered through both groups here, as endpoints are.
struct CollectiveSpec {
  Collective collective = Collective::barrier;
  Selection selection;
  int first_group = 1;
  int second_group = 0;  ///< Not zero on an inter-communicator.
  EndpointId root = 0;
  /// Any numbers that are equal for ranks on one node. If empty, each has its own node.
  std::vector<int> nodes;

  /// Elements of `type` in the whole vector for bcast, reduce, allreduce and the scans, and
  /// otherwise in one block. For the reduce-scatters on an inter-communicator it is the first
  /// group's block, and the second group shares the same total; reduce_scatter_block rounds it up
  /// until that divides.
  Count count = 0;
  Spread spread = Spread::equal;
  /// A v-form's counts, in place of `count` and `spread`: one per rank, for the block that it
  /// sends in a gather and receives otherwise. An all-to-all may also give a row for each sender.
  /// A neighbourhood all-to-all gives one per edge, by sender and then destination, or one row
  /// for all senders.
  std::vector<Count> counts;
  /// Whether a v-form's blocks lie in reverse order with gaps between them, instead of in a row.
  bool scattered = false;

  Datatype type{Primitive::byte};
  /// If not null, half of the buffers hold the same data as several of these. Not for reductions.
  Datatype other_type;
  /// Whether those are both buffers of each odd rank, instead of one buffer of every rank.
  bool mixes_by_rank = false;
  /// For a library's own reduction, another name of `type`, such as MPI_UNSIGNED_LONG.
  std::string mpi_type;
  Op op;
  bool in_place = false;

  /// If set, it serves the call in place of `selection`, which is then `auto`.
  std::shared_ptr<const Chain> chain;
  /// The switches, for a chain that uses them.
  std::optional<SwitchTree> switch_tree;
  bool is_finalizing = false;  ///< The call is made from within MPI_Finalize.
  int calls = 1;               ///< How often the call is made in a row when it is timed.
  /// Of a neighbourhood collective. Null stands for a periodic Cartesian ring.
  VirtualTopology::Pointer topology;

  int ranks() const { return first_group + second_group; }
  CommunicatorKind communicator() const {
    return second_group > 0 ? CommunicatorKind::inter : CommunicatorKind::intra;
  }
  Membership membership_of(EndpointId rank) const;
  bool promises_same_bits() const;

  /// The elements of `type` that go from one rank to another. For a reduce-scatter, `to`'s block.
  Count block_count(EndpointId from, EndpointId to) const;
  /// Never null.
  VirtualTopology::Pointer get_topology() const;
  /// In a neighbourhood collective, the elements of `type` that `from` sends to its destination
  /// number `index`.
  Count get_edge_count(EndpointId from, int index) const;

  /// Throws an InputError if the fields do not fit together. The calls are checked when planned.
  void validate() const;
};

}  // namespace collsim
