#include "collsim/sim/symmetry/class_sums.hpp"

#include <bit>

#include <tsl/robin_map.h>

#include "collsim/support/mix.hpp"

namespace collsim::sim {
namespace {

/// Links with equal bandwidth and traffic.
struct LinkClass {
  platform::LinkId member = 0;
  std::uint64_t size = 0;
  /// The sum of the hashes of the representatives' hops on its links.
  std::uint64_t traffic = 0;
};

std::uint64_t hash_hop(std::size_t index) { return mix(1, index); }

}  // namespace

void ClassSums::start_class(EndpointId rank, const RankTrace& trace) {
  first_transfer_index_ = transfers_.size();
  for (RankTrace::Transfer transfer : trace.transfers) {
    transfer.message_hash = 0;
    transfers_.push_back({rank, transfer});
  }
  hop_hashes_.resize(trace.links.size());
  for (std::size_t index = 0; index < hop_hashes_.size(); ++index)
    hop_hashes_[index] = hash_hop(hop_links_.size() + index);
  hop_links_.append_range(trace.links);
}

void ClassSums::add_trace(const RankTrace& trace) {
  for (std::size_t index = 0; index < trace.transfers.size(); ++index)
    transfers_[first_transfer_index_ + index].sum.message_hash +=
        trace.transfers[index].message_hash;
  for (std::size_t index = 0; index < trace.links.size(); ++index) {
    std::uint64_t& traffic = traffic_[trace.links[index]];
    if (traffic == 0) used_links_.push_back(trace.links[index]);
    traffic += hop_hashes_[index];
  }
}

std::optional<Symmetry> ClassSums::make_symmetry() {
  Symmetry symmetry{RankQuotient{classes_, rank_count_}, LinkQuotient{fabric_.link_count()}};
  if (!pair_transfers(symmetry.ranks) || !merge_links(symmetry.links)) return std::nullopt;
  return symmetry;
}

// Equal sums show that a class of sends is received by one class of receives.
bool ClassSums::pair_transfers(RankQuotient& quotient) const {
  tsl::robin_map<std::uint64_t, int> receive_indices;
  receive_indices.reserve(transfers_.size() / 2);
  for (int index = 0; index < std::ssize(transfers_); ++index) {
    if (transfers_[index].sum.direction == Direction::receive)
      receive_indices.emplace(transfers_[index].sum.message_hash, index);
  }
  if (2 * receive_indices.size() != transfers_.size()) return false;
  for (const auto& [rank, sum] : transfers_) {
    const auto receive = receive_indices.find(sum.message_hash);
    if (receive == receive_indices.end()) return false;
    quotient.add_transfer(
        rank, sum.branch_id,
        {sum.peer, sum.direction, transfers_[receive->second].rank, receive->second});
  }
  return true;
}

std::uint64_t ClassSums::hash_link(platform::LinkId link) {
  return mix(traffic_[link], std::bit_cast<std::uint64_t>(fabric_.link(link).bandwidth.value));
}

bool ClassSums::merge_links(LinkQuotient& quotient) {
  tsl::robin_map<std::uint64_t, std::size_t> class_indices;
  std::vector<LinkClass> classes;
  for (const platform::LinkId link : used_links_) {
    const auto [entry, is_new] = class_indices.try_emplace(hash_link(link), classes.size());
    if (is_new) classes.push_back({.member = link});
    ++classes[entry->second].size;
    quotient.assign_link(link, static_cast<platform::LinkId>(entry->second));
  }
  for (std::size_t index = 0; index < hop_links_.size(); ++index)
    classes[quotient.get_id(hop_links_[index])].traffic += hash_hop(index);

  const int class_size = classes_.get_class_size();
  for (const LinkClass& link_class : classes) {
    // Otherwise some rank's message takes a link of another class than its representative's.
    if (link_class.traffic * class_size != traffic_[link_class.member] * link_class.size)
      return false;
    platform::Link link = fabric_.link(link_class.member);
    link.bandwidth = link.bandwidth * (static_cast<double>(link_class.size) / class_size);
    quotient.add_link(link);
  }
  return true;
}

}  // namespace collsim::sim
