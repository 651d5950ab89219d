#include "collsim/algorithms/offload/switch_crossing.hpp"

#include "collsim/algorithms/offload/aggregation_node.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim::algorithms::offload {
namespace {

/// Sets going the switches of which this leader is the first.
void launch_switches(const Comm& comm, const AggregatorTree& tree, const Transit& transit,
                     bool fails) {
  const auto launch = [&](EndpointId aggregator, AggregationNode node) {
    comm.endpoint().launch(
        {aggregator, [node, transit](Comm all) { return aggregate(all, node, transit); }});
  };
  const int leaf = tree.attachment_of(comm.rank()).parent;
  for (int index = leaf; index != AggregatorTree::none;) {
    const AggregatorTree::Switch& each = tree.switches()[index];
    if (each.owner_rank != comm.rank()) break;
    const bool is_root = each.attachment.parent == AggregatorTree::none;
    launch(each.ports.up,
           {&tree, index, true, is_root, fails && comm.rank() == 0 && index == leaf});
    if (!is_root) launch(each.ports.down, {&tree, index, false, true});
    index = each.attachment.parent;
  }
}

/// The blocks of a node travel as one if they are adjacent, and equally long on all nodes.
void merge_node_blocks(const NodeLayout& nodes, Transit& transit) {
  if (!nodes.is_consecutive() || !nodes.is_uniform()) return;
  const int node_size = nodes.size_of(0);
  const Blocks merged{transit.layout.whole(), nodes.node_count()};
  for (int node = 0; node < nodes.node_count(); ++node) {
    if (merged[node] != transit.layout.range(node * node_size, (node + 1) * node_size)) return;
  }
  transit.layout = merged;
  transit.ranks_per_block = node_size;
}

}  // namespace

Task SwitchCrossing::cross(Comm comm, InterNodePayload payload) const {
  const AggregationEndpoints& aggregators = *comm.endpoint().context().aggregators;
  const AggregatorTree& tree = *aggregators.tree_of(comm.membership().local);
  const bool reduces = payload.source == InterNodePayload::everyone;
  const NodeLayout& nodes = comm.nodes();
  Transit transit{reduces ? Blocks{payload.input, 1} : payload.output, payload.source, payload.sink,
                  pace_};
  if (payload.source == InterNodePayload::by_block) merge_node_blocks(nodes, transit);
  launch_switches(comm, tree, transit, fails_);

  const auto is_here = [&](Rank rank) {
    return rank == InterNodePayload::everyone || nodes.node_of(rank) == nodes.node_of(comm.rank());
  };
  const Slice output = payload.output.whole();
  Slice input = payload.input;
  if (reduces && input.overlaps(output)) {
    input = comm.scratch(input);
    comm.copy(payload.input, input);
  }

  const Comm all = aggregators.comm_of(comm.endpoint(), tree.group()[comm.rank()]);
  const AggregatorTree::Ports leaf = tree.switches()[tree.attachment_of(comm.rank()).parent].ports;
  Requests sends = comm.requests();
  Requests results = comm.requests();
  for (Fragments fragment{transit}; !fragment.is_done(); fragment.advance()) {
    co_await sends.wait_until(pace_.per_link - 1);
    co_await results.wait_until(pace_.window - 1);
    comm.endpoint().spend(pace_.per_fragment);
    const bool gives = is_here(fragment.source());
    if (reduces ? is_here(payload.sink) : !gives) {
      results.add(all.start_receive(fragment.in(output), leaf.down));
    }
    if (!gives) continue;
    sends.add(all.start_send(fragment.in(input), leaf.up));
    if (pace_.rate) comm.endpoint().wait_for_wire(fragment.in(input).bytes() / *pace_.rate);
  }
  co_await sends.wait_all();
  co_await results.wait_all();
}

// A switch passes a piece on only when it has all of it, so with n pieces each hop adds 1/n to the
// time, where real packets would add next to nothing. A link is shared among messages, so a stream
// keeps only as many on it as hide the latency.
Pace streaming_pace(Bytes size, std::optional<BytesPerSecond> rate, Seconds switch_time) {
  constexpr Bytes smallest_piece = kibibytes(8);
  constexpr Count max_pieces = 256;
  constexpr int pieces_under_way = 32;
  constexpr Bytes on_a_link = kibibytes(128);
  const Bytes piece = std::max(smallest_piece, Bytes{size.value / max_pieces});
  return {.fragment = piece,
          .window = pieces_under_way,
          .rate = rate,
          .switch_time = switch_time,
          .per_link = std::max(2, static_cast<int>(on_a_link.value / piece.value))};
}

}  // namespace collsim::algorithms::offload
