#include "collsim/core/call/rank_calls.hpp"

#include <algorithm>

#include "collsim/core/chain/chain.hpp"

namespace collsim {
namespace {

constexpr Count ignored_count = -1;

int parity_of(const CollectiveSpec& spec, EndpointId rank, Direction side) {
  return (rank + (spec.mixes_by_rank ? 0 : static_cast<int>(side))) % 2;
}

Count count_between(const CollectiveSpec& spec, EndpointId rank, Direction side, EndpointId peer) {
  // A reduce-scatter's counts are those of the ranks that get the blocks.
  if (is_reduce_scatter(spec.collective)) return spec.block_count(peer, peer);
  return side == Direction::send ? spec.block_count(rank, peer) : spec.block_count(peer, rank);
}

Rank root_argument(const CollectiveSpec& spec, EndpointId rank, const Membership& membership) {
  const Rank among_peers = spec.root - membership.remote.first;
  if (among_peers >= 0 && among_peers < membership.remote.size) return among_peers;
  return rank == spec.root ? this_root : null_root;
}

/// The bytes that `count` elements reach over, in whole multiples of the strictest alignment.
Count room_for(Count count, const Datatype& type) {
  constexpr Count alignment = 16;
  const Count reach = count * std::abs(type.extent().value) + type.true_extent().value +
                      std::abs(type.true_lower_bound().value);
  return (reach / alignment + 1) * alignment;
}

bool uses_plugin(const Selection& selection) {
  if (selection.algorithm == nullptr) return false;
  const auto& parameters = selection.algorithm->parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].kind != Parameter::Kind::algorithm) continue;
    const Selection* inner = Inner{selection.values[index]}.get_selection();
    if (inner != nullptr && uses_plugin(*inner)) return true;
  }
  return selection.algorithm->is_plugged_in;
}

bool uses_plugin(const CollectiveSpec& spec) {
  if (!spec.chain) return uses_plugin(spec.selection);
  return std::ranges::any_of(
      algorithms_for(spec.collective, spec.communicator()), [&](const Algorithm* algorithm) {
        return algorithm->is_plugged_in &&
               std::ranges::contains(spec.chain->text().links, algorithm->name, &LinkText::name);
      });
}

}  // namespace

RankCalls::RankCalls(const CollectiveSpec& spec, Mode mode)
    : spec_{spec},
      topology_{is_neighborhood(spec.collective) ? spec.get_topology() : nullptr},
      nodes_{spec.nodes},
      context_{.nodes = &nodes_,
               .chain = spec.chain.get(),
               .mode = mode,
               .is_finalizing = spec.is_finalizing} {
  if (is_reduction(spec.collective)) context_.describe_reduction(spec.op, spec.type);
  if (uses_plugin(spec))
    context_.step_limiter = &step_limiter_.emplace(spec.selection, spec.ranks());
  if (const Algorithm* kernel = spec.selection.algorithm;
      kernel != nullptr && (kernel->uses_nvswitch || kernel->uses_rail_switches)) {
    context_.aggregators =
        &aggregators_.emplace(*kernel, spec.switch_tree ? &*spec.switch_tree : nullptr,
                              spec.membership_of(0).local, nodes_);
  }
  if (!spec.chain) return;
  if (spec.chain->traits().has_state) init_states_.resize(spec.ranks());
  if (spec.chain->traits().uses_switches && spec.switch_tree) {
    context_.aggregators = &aggregators_.emplace(*spec.switch_tree, spec.membership_of(0), nodes_);
  }
}

const Datatype& RankCalls::type_of(int parity) const {
  return parity % 2 == 1 && !spec_.other_type.is_null() ? spec_.other_type : spec_.type;
}

Count RankCalls::in_units_of(const Datatype& type, Count count) const {
  if (&type == &spec_.type) return count;
  return count * (spec_.type.size().value / type.size().value);
}

Shape RankCalls::single(EndpointId rank, Direction side, EndpointId peer) const {
  const Datatype& type = type_of(parity_of(spec_, rank, side));
  return {in_units_of(type, count_between(spec_, rank, side, peer)), type};
}

RankCalls::Lists RankCalls::make_lists(EndpointId rank, Direction side,
                                       std::span<const Count> block_counts) const {
  const bool typed = has_block_types(spec_.collective);
  const int block_count = static_cast<int>(block_counts.size());
  Lists lists;
  lists.counts.resize(block_count);
  lists.displacements.resize(block_count);
  lists.types.resize(typed ? block_count : 0);
  Count next = 0;
  for (int i = 0; i < block_count; ++i) {
    const Rank peer = spec_.scattered ? block_count - 1 - i : i;
    const Datatype& type = type_of(parity_of(spec_, rank, side) + (typed ? peer : 0));
    const Count count = in_units_of(type, block_counts[peer]);
    lists.counts[peer] = count;
    if (typed) lists.types[peer] = type;

    Count margin = spec_.scattered ? 1 : 0;
    Count length = count;
    if (typed && !spec_.scattered && spec_.other_type.is_null()) {
      length = count * type.extent().value;
    } else if (typed) {
      // Types may reach either way from their address, so leave room on both sides.
      margin = length = room_for(count, type);
    }
    lists.displacements[peer] = next + margin;
    next += margin + length;
  }
  return lists;
}

Shape RankCalls::per_peer(EndpointId rank, Direction side, Group peers) {
  if (!has_counts(spec_.collective)) return single(rank, side, peers[0]);
  // Only in an uneven all-to-all do the counts depend on who holds them.
  const bool own =
      is_alltoall(spec_.collective) && (spec_.spread != Spread::equal || !spec_.counts.empty());
  const auto [entry, added] =
      lists_.try_emplace({own ? rank : parity_of(spec_, rank, side), side, peers.first});
  if (added) {
    std::vector<Count> block_counts(peers.size);
    for (Rank peer = 0; peer < peers.size; ++peer)
      block_counts[peer] = count_between(spec_, rank, side, peers[peer]);
    entry->second = make_lists(rank, side, block_counts);
  }
  return make_listed_shape(rank, side, entry->second);
}

Shape RankCalls::make_neighbor_shape(EndpointId rank, Direction side) {
  const bool is_send = side == Direction::send;
  if (!has_counts(spec_.collective) || (is_send && is_neighbor_allgather(spec_.collective))) {
    const Datatype& type = type_of(parity_of(spec_, rank, side));
    return {in_units_of(type, spec_.get_edge_count(rank, 0)), type};
  }
  const auto [entry, added] = lists_.try_emplace({rank, side, 0});
  if (added) {
    // The receive block of MPI_PROC_NULL has a count too, which the call must ignore.
    std::vector<Count> block_counts(
        is_send ? topology_->get_out_degree(rank) : topology_->get_in_degree(rank), spec_.count);
    for (int index = 0; index < std::ssize(block_counts); ++index) {
      const Neighbor sender = is_send ? Neighbor{rank, index} : topology_->get_source(rank, index);
      if (sender.rank != nobody)
        block_counts[index] = spec_.get_edge_count(sender.rank, sender.block);
    }
    entry->second = make_lists(rank, side, block_counts);
  }
  return make_listed_shape(rank, side, entry->second);
}

Shape RankCalls::make_listed_shape(EndpointId rank, Direction side, const Lists& lists) const {
  return {ignored_count, lists.types.empty() ? type_of(parity_of(spec_, rank, side)) : Datatype{},
          lists.counts, lists.displacements, lists.types};
}

void RankCalls::describe_data(Call& call, EndpointId rank, const Membership& membership) {
  using enum Collective;
  using enum Direction;
  const EndpointId root = spec_.root;
  const bool has_own_block = !call.in_place && call.root != this_root;
  switch (call.collective) {
    case barrier:
      break;
    case gather:
    case gatherv:
      if (has_own_block) call.send = single(rank, send, root);
      if (rank == root) call.receive = per_peer(rank, receive, membership.remote);
      break;
    case scatter:
    case scatterv:
      if (rank == root) call.send = per_peer(rank, send, membership.remote);
      if (has_own_block) call.receive = single(rank, receive, root);
      break;
    case allgather:
    case allgatherv:
      if (has_own_block) call.send = single(rank, send, membership.remote[0]);
      call.receive = per_peer(rank, receive, membership.remote);
      break;
    case alltoall:
    case alltoallv:
    case alltoallw:
      if (has_own_block) call.send = per_peer(rank, send, membership.remote);
      call.receive = per_peer(rank, receive, membership.remote);
      break;
    case reduce_scatter:
    case reduce_scatter_block:
      call.receive = per_peer(rank, receive, membership.local);
      break;
    case bcast:
    case reduce:
    case allreduce:
    case scan:
    case exscan:
      call.receive = single(rank, receive, rank);
      break;
    case neighbor_allgather:
    case neighbor_allgatherv:
    case neighbor_alltoall:
    case neighbor_alltoallv:
    case neighbor_alltoallw:
      call.send = make_neighbor_shape(rank, send);
      call.receive = make_neighbor_shape(rank, receive);
      call.topology = topology_.get();
      break;
  }
}

Call RankCalls::call_of(EndpointId rank) {
  const Membership membership = spec_.membership_of(rank);
  const bool rooted = has_root(spec_.collective);
  Call call{.collective = spec_.collective,
            .send = {ignored_count},
            .receive = {ignored_count},
            .root = rooted ? root_argument(spec_, rank, membership) : 0,
            .in_place = spec_.in_place && (!rooted || rank == spec_.root)};
  if (call.root == null_root) return call;
  if (is_reduction(call.collective)) call.op = spec_.op;
  describe_data(call, rank, membership);
  return call;
}

Plan RankCalls::plan_of(EndpointId rank, const Call& call) {
  return plan_call(call, spec_.membership_of(rank), cuts_);
}

Plan RankCalls::aggregator_plan() const {
  return {.invocation = {spec_.collective},
          .op = is_reduction(spec_.collective) ? spec_.op : Op{},
          .reduced_type = spec_.type};
}

Facts RankCalls::facts() {
  const EndpointId rank = has_root(spec_.collective) ? spec_.root : 0;
  return facts_of(plan_of(rank).invocation, spec_.membership_of(rank), context_);
}

std::optional<std::string> RankCalls::refusal() {
  const Algorithm& algorithm = *spec_.selection.algorithm;
  if (algorithm.needs.empty() && algorithm.parameters.empty()) return std::nullopt;
  return spec_.selection.refusal(facts());
}

}  // namespace collsim
