#include "collsim/core/facts.hpp"

#include <bit>

#include "collsim/core/comm.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim {
namespace {

Slice mean_block(Slice whole, Count blocks) {
  return whole.first(blocks == 0 ? 0 : (whole.length + blocks - 1) / blocks);
}

Slice mean_block(const Blocks& blocks) { return mean_block(blocks.whole(), blocks.count()); }

Slice longer(Slice left, Slice right) { return left.length >= right.length ? left : right; }

/// A slice as long as the call's count. Where ranks hold different halves of a call, as the two
/// sides of an inter-communicator do, it takes the longer, which is the same on both.
struct CountedSlice {
  Collective collective;
  const Membership& membership;

  Slice operator()(const Barrier& /*call*/) const { return {}; }
  Slice operator()(const Bcast& call) const { return call.data; }
  Slice operator()(const Gather& call) const { return rooted(call.input, call.output); }
  Slice operator()(const Scatter& call) const { return rooted(call.output, call.input); }
  Slice operator()(const Reduce& call) const { return longer(call.input, call.output); }
  Slice operator()(const Allreduce& call) const { return call.input; }
  Slice operator()(const Scan& call) const { return call.input; }

  Slice operator()(const Allgather& call) const {
    if (!membership.is_inter()) return mean_block(call.output);
    return has_counts(collective) ? Slice{} : longer(call.input, mean_block(call.output));
  }
  Slice operator()(const Alltoall& call) const {
    if (has_counts(collective)) return {};
    return longer(mean_block(call.input), mean_block(call.output));
  }
  Slice operator()(const ReduceScatter& call) const {
    return mean_block(call.input.whole(), std::max(membership.local.size, membership.remote.size));
  }
  Slice operator()(const NeighborAllgather& call) const { return {.length = call.block_length}; }
  Slice operator()(const NeighborAlltoall& call) const { return {.length = call.block_length}; }

  Slice rooted(Slice own, const Blocks& all) const {
    return has_counts(collective) ? Slice{} : longer(own, mean_block(all));
  }
};

Rank get_root(const Invocation& call) {
  return std::visit(
      [](const auto& arguments) -> Rank {
        if constexpr (requires { arguments.root; }) return arguments.root;
        return 0;
      },
      call.arguments);
}

const VirtualTopology* get_topology(const Invocation& call) {
  if (const auto* allgather = std::get_if<NeighborAllgather>(&call.arguments))
    return allgather->topology;
  const auto* alltoall = std::get_if<NeighborAlltoall>(&call.arguments);
  return alltoall != nullptr ? alltoall->topology : nullptr;
}

}  // namespace

const NodeLayout& Facts::nodes() const { return node_map->layout_of(group); }

Facts facts_of(const Invocation& call, const Membership& membership, const CallContext& context) {
  const Slice counted = std::visit(CountedSlice{call.collective, membership}, call.arguments);
  return {.collective = call.collective,
          .communicator = membership.kind(),
          .ranks = membership.ranks(),
          .count = counted.length,
          .size = counted.bytes(),
          .op_commutes = !is_reduction(call.collective) || context.op_commutes,
          .node_map = context.nodes,
          .group = membership.local,
          .root = membership.is_inter() ? 0 : get_root(call),
          .topology = get_topology(call)};
}

Facts facts_of(const Invocation& call, const Comm& comm) {
  return facts_of(call, comm.membership(), comm.endpoint().context());
}

constinit const Precondition commutative_op{"a commutative op",
                                            [](const Facts& facts) { return facts.op_commutes; }};

constinit const Precondition power_of_two_ranks{
    "a power of two of ranks",
    [](const Facts& facts) { return std::has_single_bit(static_cast<unsigned>(facts.ranks)); }};

constinit const Precondition even_ranks{"an even number of ranks",
                                        [](const Facts& facts) { return facts.ranks % 2 == 0; }};

constinit const Precondition two_ranks{"exactly two ranks",
                                       [](const Facts& facts) { return facts.ranks == 2; }};

}  // namespace collsim
