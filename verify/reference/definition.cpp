#include "collsim/verify/reference/definition.hpp"

#include <algorithm>

namespace collsim::verify {

Definition::Definition(const CollectiveSpec& spec) : spec_{spec} {
  if (is_neighborhood(spec.collective)) neighborhood_.emplace(spec.get_topology());
}

Definition::Ranks Definition::group_of(EndpointId rank) const {
  return rank < spec_.first_group ? Ranks{0, spec_.first_group}
                                  : Ranks{spec_.first_group, spec_.second_group};
}

Definition::Ranks Definition::peers_of(EndpointId rank) const {
  const bool faces_second = spec_.second_group > 0 && rank < spec_.first_group;
  return group_of(faces_second ? spec_.first_group : 0);
}

bool Definition::is_peer_of_root(EndpointId rank) const {
  return group_of(rank).first == peers_of(spec_.root).first;
}

Count Definition::block(EndpointId from, EndpointId to) const {
  return spec_.block_count(from, to) * spec_.type.size().value;
}

Count Definition::blocks_before(EndpointId from, Ranks receivers, int count) {
  const bool equal = spec_.spread == Spread::equal && spec_.counts.empty() &&
                     spec_.collective != Collective::reduce_scatter;
  if (equal || !has_counts(spec_.collective)) return count * block(from, receivers.first);

  const EndpointId sender = is_alltoall(spec_.collective) ? from : 0;
  std::vector<Count>& sums = running_sums_[{sender, receivers.first}];
  if (sums.empty()) {
    sums.push_back(0);
    for (int i = 0; i < receivers.size; ++i) {
      sums.push_back(sums.back() + block(from, receivers.first + i));
    }
  }
  return sums[count];
}

Count Definition::sum_edge_sizes(EndpointId from, std::size_t count) {
  std::vector<Count>& sums = running_sums_[{from, 0}];
  if (sums.empty()) {
    sums.push_back(0);
    for (const Rank destination : neighborhood_->list_destinations(from)) {
      const int index = static_cast<int>(sums.size()) - 1;
      sums.push_back(sums.back() + (destination == nobody ? 0 : spec_.get_edge_count(from, index)));
    }
  }
  return sums[count] * spec_.type.size().value;
}

Bytes Definition::get_neighbor_contribution_size(EndpointId rank) {
  const std::vector<Rank> destinations = neighborhood_->list_destinations(rank);
  if (is_neighbor_alltoall(spec_.collective))
    return Bytes{sum_edge_sizes(rank, destinations.size())};
  const bool has_destination = std::ranges::count(destinations, nobody) < std::ssize(destinations);
  return has_destination ? spec_.type.size() * spec_.get_edge_count(rank, 0) : Bytes{};
}

void Definition::define_neighbor_result(EndpointId rank) {
  const std::vector<Rank> sources = neighborhood_->list_sources(rank);
  const std::vector<std::size_t> blocks = neighborhood_->match_send_blocks(rank);
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Rank source = sources[index];
    if (source == nobody) continue;
    const std::size_t sent = blocks[index];
    add({source, 1, is_neighbor_alltoall(spec_.collective) ? sum_edge_sizes(source, sent) : 0,
         spec_.get_edge_count(source, static_cast<int>(sent)) * spec_.type.size().value});
  }
}

Bytes Definition::contribution_size(EndpointId rank) {
  using enum Collective;
  const bool is_root = rank == spec_.root;
  const Ranks peers = peers_of(rank);
  switch (spec_.collective) {
    case barrier:
      return {};
    case bcast:
      return Bytes{is_root ? block(rank, rank) : 0};
    case gather:
    case gatherv:
    case reduce:
      return Bytes{is_peer_of_root(rank) ? block(rank, spec_.root) : 0};
    case scatter:
    case scatterv:
      return Bytes{is_root ? blocks_before(rank, peers, peers.size) : 0};
    case alltoall:
    case alltoallv:
    case alltoallw:
      return Bytes{blocks_before(rank, peers, peers.size)};
    case reduce_scatter:
    case reduce_scatter_block:
      return Bytes{blocks_before(rank, group_of(rank), group_of(rank).size)};
    case neighbor_allgather:
    case neighbor_allgatherv:
    case neighbor_alltoall:
    case neighbor_alltoallv:
    case neighbor_alltoallw:
      return get_neighbor_contribution_size(rank);
    case allgather:
    case allgatherv:
    case allreduce:
    case scan:
    case exscan:
      break;
  }
  return Bytes{block(rank, peers.first)};
}

void Definition::add(const ResultSegment& segment) {
  if (segment.length == 0 || segment.ranks == 0) return;
  result_.push_back(segment);
  result_size_ += Bytes{segment.length};
}

void Definition::define_result(EndpointId rank) {
  using enum Collective;
  const EndpointId root = spec_.root;
  const Ranks peers = peers_of(rank);
  const Ranks own = group_of(rank);
  const int position = rank - own.first;
  switch (spec_.collective) {
    case barrier:
      break;
    case bcast:
      if (is_peer_of_root(rank) && rank != root) add({root, 1, 0, block(root, rank)});
      break;
    case scatter:
    case scatterv:
      if (!is_peer_of_root(rank) || (rank == root && spec_.in_place)) break;
      add({root, 1, blocks_before(root, own, position), block(root, rank)});
      break;
    case gather:
    case gatherv:
      if (rank != root) break;
      [[fallthrough]];
    case allgather:
    case allgatherv:
      for (EndpointId from = peers.first; from < peers.first + peers.size; ++from) {
        add({from, 1, 0, block(from, rank)});
      }
      break;
    case alltoall:
    case alltoallv:
    case alltoallw:
      for (EndpointId from = peers.first; from < peers.first + peers.size; ++from) {
        add({from, 1, blocks_before(from, own, position), block(from, rank)});
      }
      break;
    case reduce:
      if (rank != root) break;
      [[fallthrough]];
    case allreduce:
      add({peers.first, peers.size, 0, block(rank, rank)});
      break;
    case reduce_scatter:
    case reduce_scatter_block:
      add({peers.first, peers.size, blocks_before(rank, own, position), block(rank, rank)});
      break;
    case scan:
    case exscan:
      add({0, spec_.collective == scan ? rank + 1 : rank, 0, block(rank, rank)});
      break;
    case neighbor_allgather:
    case neighbor_allgatherv:
    case neighbor_alltoall:
    case neighbor_alltoallv:
    case neighbor_alltoallw:
      define_neighbor_result(rank);
      break;
  }
}

std::span<const ResultSegment> Definition::result_of(EndpointId rank) {
  if (result_owner_ < 0 || !share_result(result_owner_, rank)) {
    result_.clear();
    result_size_ = {};
    define_result(rank);
    result_owner_ = rank;
  }
  return result_;
}

Bytes Definition::result_size(EndpointId rank) {
  result_of(rank);
  return result_size_;
}

Bytes Definition::in_place_offset(EndpointId rank) {
  Bytes offset;
  if (is_reduction(spec_.collective) || is_alltoall(spec_.collective)) return offset;
  for (const ResultSegment& segment : result_of(rank)) {
    if (segment.first < rank) offset += Bytes{segment.length};
  }
  return offset;
}

bool Definition::share_result(EndpointId first, EndpointId second) const {
  using enum Collective;
  if (first == second) return true;
  if (group_of(first).first != group_of(second).first) return false;
  const Collective collective = spec_.collective;
  if (collective == bcast) return first != spec_.root && second != spec_.root;
  return collective == allgather || collective == allgatherv || collective == allreduce;
}

}  // namespace collsim::verify
