#include "collsim/core/call/collective_spec.hpp"

#include <numeric>

#include <fmt/core.h>

#include "collsim/core/chain/chain.hpp"
#include "collsim/core/datatype/mpi_names.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/mix.hpp"

namespace collsim {
namespace {

constexpr Count largest_total = Count{1} << 60;

bool is_sized_by_sender(Collective collective) {
  return collective == Collective::gatherv || collective == Collective::allgatherv;
}

Count varied(const CollectiveSpec& spec, std::uint64_t key) {
  const std::uint64_t draw = mix(key, static_cast<std::uint64_t>(spec.ranks()));
  switch (spec.spread) {
    case Spread::uneven:
      return static_cast<Count>(draw % (2 * spec.count + 1));
    case Spread::sparse:
      return draw % 4 == 0 ? spec.count : 0;
    case Spread::equal:
      break;
  }
  return spec.count;
}

Count pair_count(const CollectiveSpec& spec, EndpointId from, EndpointId to) {
  if (std::ssize(spec.counts) == spec.ranks()) return spec.counts[to];
  if (!spec.counts.empty()) return spec.counts[Count{from} * spec.ranks() + to];
  if (spec.in_place && from > to) std::swap(from, to);
  return varied(spec, mix(from, to));
}

/// Both groups of an inter-communicator must share out the same total.
Count second_group_share(const CollectiveSpec& spec, Rank rank) {
  Count total = spec.count * spec.first_group;
  if (spec.spread != Spread::equal) {
    total = 0;
    for (Rank first = 0; first < spec.first_group; ++first) total += varied(spec, first);
  }
  // Unless blocks are to be equal, the first rank goes without.
  const int idle = spec.spread != Spread::equal && spec.second_group > 1 ? 1 : 0;
  const Blocks shares{Slice{.length = total}, spec.second_group - idle};
  return rank < idle ? 0 : shares[rank - idle].length;
}

Count equal_share(const CollectiveSpec& spec, EndpointId rank) {
  if (spec.second_group == 0) return spec.count;
  const int common = std::gcd(spec.first_group, spec.second_group);
  const Count step = spec.second_group / common;
  const Count steps = (spec.count + step - 1) / step;
  return steps * (rank < spec.first_group ? step : spec.first_group / common);
}

void validate_edge_counts(const CollectiveSpec& spec) {
  const VirtualTopology::Pointer topology = spec.get_topology();
  const Count given = std::ssize(spec.counts);
  if (given == topology->count_edges()) return;
  for (Rank rank = 0; rank < spec.ranks(); ++rank) {
    if (topology->get_out_degree(rank) == given) continue;
    throw InputError{
        fmt::format("there are {} counts, but rank {} has {} destinations; give one count for each "
                    "destination of a rank, or one for each of the {} edges",
                    given, rank, topology->get_out_degree(rank), topology->count_edges())};
  }
}

void validate_topology(const CollectiveSpec& spec) {
  if (!is_neighborhood(spec.collective)) {
    throw InputError{fmt::format("{} is not a neighbourhood collective, so it takes no topology",
                                 name_of(spec.collective))};
  }
  if (spec.topology->get_rank_count() != spec.ranks()) {
    throw InputError{fmt::format("the topology has {} ranks, and the call has {}",
                                 spec.topology->get_rank_count(), spec.ranks())};
  }
}

void validate_counts(const CollectiveSpec& spec) {
  const Count ranks = spec.ranks();
  const Count given = std::ssize(spec.counts);
  const std::string_view name = name_of(spec.collective);
  if (!has_counts(spec.collective)) {
    throw InputError{fmt::format("{} has equal blocks; only the v-forms take counts", name)};
  }
  if (is_neighbor_alltoall(spec.collective)) return validate_edge_counts(spec);
  const bool is_per_pair = is_alltoall(spec.collective) && given == ranks * ranks;
  if (given != ranks && !is_per_pair) {
    throw InputError{fmt::format("there are {} counts for {} ranks; give one per rank{}", given,
                                 ranks, is_alltoall(spec.collective) ? ", or one per pair" : "")};
  }
  if (spec.collective == Collective::reduce_scatter && spec.second_group > 0) {
    const auto middle = spec.counts.begin() + spec.first_group;
    if (std::reduce(spec.counts.begin(), middle) != std::reduce(middle, spec.counts.end())) {
      throw InputError{"the two groups' counts must have the same sum in a reduce_scatter"};
    }
  }
  if (!spec.in_place || !is_alltoall(spec.collective)) return;
  for (EndpointId from = 0; from < (given == ranks ? 1 : ranks); ++from) {
    for (EndpointId to = from + 1; to < ranks; ++to) {
      if (pair_count(spec, from, to) == pair_count(spec, to, from)) continue;
      throw InputError{
          fmt::format("in place, ranks {} and {} must send each other the same count", from, to)};
    }
  }
}

void validate_chain(const CollectiveSpec& spec) {
  if (spec.switch_tree) spec.switch_tree->validate(spec.ranks());
  if (!spec.chain) return;
  for (const Injection& fault : spec.chain->text().faults) {
    if (fault.rank < spec.ranks()) continue;
    throw InputError{fmt::format("a fault is on rank {}, but the ranks are 0 to {}", fault.rank,
                                 spec.ranks() - 1)};
  }
}

void validate_mpi_type(const CollectiveSpec& spec) {
  const std::optional<PredefinedOp> op = spec.op.predefined();
  if (!is_reduction(spec.collective) || !op || !spec.type.is_predefined()) {
    throw InputError{"mpi_type is for a reduction with a predefined op and type"};
  }
  const MpiTypeName* named = find_mpi_type(*spec.type.uniform_primitive(), spec.mpi_type);
  if (named == nullptr) {
    throw InputError{
        fmt::format("{} is not a name of the type {}", spec.mpi_type, to_string(spec.type))};
  }
  if (!named->takes_logical_ops() && is_logical(*op)) {
    throw InputError{fmt::format("MPI does not define {} on {}", name_of(*op), named->name)};
  }
}

void validate_count(const CollectiveSpec& spec, Count count) {
  if (count < 0) throw InputError{fmt::format("the count {} is negative", count)};
  const Count element = std::max<Count>(spec.type.size().value, 1);
  if (count > largest_total / element / spec.ranks()) {
    throw InputError{"the size times the ranks is above the limit of 2^60 bytes"};
  }
}

}  // namespace

Membership CollectiveSpec::membership_of(EndpointId rank) const {
  const Group first{first_group, 0};
  const Group second{second_group, first_group};
  if (second_group == 0) return {first, first, rank};
  return rank < first_group ? Membership{first, second, rank}
                            : Membership{second, first, rank - first_group};
}

bool CollectiveSpec::promises_same_bits() const {
  if (chain) return chain->traits().same_bits;
  // MPI requires it of a library's own allreduce.
  return selection.algorithm == nullptr || selection.same_bits();
}

Count CollectiveSpec::block_count(EndpointId from, EndpointId to) const {
  if (collective == Collective::reduce_scatter_block) return equal_share(*this, to);
  if (!has_counts(collective)) {
    const bool may_differ =
        collective == Collective::allgather || collective == Collective::alltoall;
    return may_differ && spread == Spread::uneven && from >= first_group ? 2 * count + 1 : count;
  }
  if (is_alltoall(collective)) return pair_count(*this, from, to);
  const EndpointId owner = is_sized_by_sender(collective) ? from : to;
  if (!counts.empty()) return counts[owner];
  if (collective == Collective::reduce_scatter && to >= first_group) {
    return second_group_share(*this, to - first_group);
  }
  return varied(*this, owner);
}

VirtualTopology::Pointer CollectiveSpec::get_topology() const {
  return topology ? topology : VirtualTopology::make_cartesian({{first_group}});
}

Count CollectiveSpec::get_edge_count(EndpointId from, int index) const {
  if (!has_counts(collective)) return count;
  if (is_neighbor_allgather(collective)) return counts.empty() ? varied(*this, from) : counts[from];
  if (counts.empty()) return varied(*this, mix(from, index));
  const VirtualTopology::Pointer edges = get_topology();
  const bool is_per_edge = std::ssize(counts) == edges->count_edges();
  return counts[(is_per_edge ? edges->count_edges_before(from) : 0) + index];
}

void CollectiveSpec::validate() const {
  const std::string_view name = name_of(collective);
  if (first_group < 1 || second_group < 0 || Count{first_group} + second_group > max_ranks) {
    throw InputError{fmt::format("a call has from 1 to {} ranks", max_ranks)};
  }
  if (!is_defined_on(collective, communicator())) {
    throw InputError{fmt::format("MPI does not define {} on an inter-communicator", name)};
  }
  if (in_place && !allows_in_place(collective, communicator())) {
    throw InputError{fmt::format("{} has no in-place form{}", name,
                                 second_group > 0 ? " on an inter-communicator" : "")};
  }
  if (has_root(collective) && (root < 0 || root >= ranks())) {
    throw InputError{fmt::format("the root {} is not a rank from 0 to {}", root, ranks() - 1)};
  }
  if (!nodes.empty() && std::ssize(nodes) != ranks()) {
    throw InputError{fmt::format("there are {} nodes for {} ranks", nodes.size(), ranks())};
  }
  if (type.is_null()) throw InputError{"the datatype is null"};
  if (is_reduction(collective)) {
    if (op.is_null()) throw InputError{fmt::format("{} needs an op", name)};
    op.check_fits(type);
  }
  if (!other_type.is_null() && (is_reduction(collective) || other_type.size() == Bytes{0} ||
                                type.size().value % other_type.size().value != 0)) {
    throw InputError{"the other type must divide the type, in a call that is not a reduction"};
  }
  if (topology) validate_topology(*this);
  if (!mpi_type.empty()) validate_mpi_type(*this);
  validate_count(*this, count);
  for (const Count each : counts) validate_count(*this, each);
  if (!counts.empty()) validate_counts(*this);
  validate_chain(*this);
}

}  // namespace collsim
