#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/verify/reference/neighborhood.hpp"

namespace collsim::verify {

/// A segment of a result: the contributions of consecutive ranks, from the same offset in each,
/// combined in rank order. Offsets and lengths are in packed bytes.
struct ResultSegment {
  EndpointId first = 0;
  int ranks = 1;
  Count offset = 0;
  Count length = 0;
};

/// What the MPI standard says that a spec means. It uses no code of the call boundary, which
/// it judges along with the algorithms.
class Definition {
 public:
  explicit Definition(const CollectiveSpec& spec);

  const CollectiveSpec& spec() const { return spec_; }
  /// Set in a neighbourhood collective.
  const std::optional<Neighborhood>& get_neighborhood() const { return neighborhood_; }

  /// The size of all that a rank puts in, packed, with its blocks in rank order.
  Bytes contribution_size(EndpointId rank);

  /// A rank's result, in order, without empty segments. It lasts until the next call of this.
  std::span<const ResultSegment> result_of(EndpointId rank);
  Bytes result_size(EndpointId rank);
  /// Where a rank's own contribution lies in its receive buffer, in a call in place.
  Bytes in_place_offset(EndpointId rank);

  /// Whether two ranks must get the same result.
  bool share_result(EndpointId first, EndpointId second) const;

 private:
  struct Ranks {
    EndpointId first;
    int size;
  };

  Ranks group_of(EndpointId rank) const;
  Ranks peers_of(EndpointId rank) const;
  bool is_peer_of_root(EndpointId rank) const;
  Count block(EndpointId from, EndpointId to) const;
  /// The bytes in `from`'s blocks for the first `count` ranks of `receivers`.
  Count blocks_before(EndpointId from, Ranks receivers, int count);
  void add(const ResultSegment& segment);
  void define_result(EndpointId rank);
  /// The bytes that `from` sends to its first `count` destinations in a neighbourhood all-to-all.
  Count sum_edge_sizes(EndpointId from, std::size_t count);
  Bytes get_neighbor_contribution_size(EndpointId rank);
  void define_neighbor_result(EndpointId rank);

  const CollectiveSpec& spec_;
  std::optional<Neighborhood> neighborhood_;
  std::map<std::pair<EndpointId, EndpointId>, std::vector<Count>> running_sums_;
  std::vector<ResultSegment> result_;
  Bytes result_size_;
  EndpointId result_owner_ = -1;
};

}  // namespace collsim::verify
