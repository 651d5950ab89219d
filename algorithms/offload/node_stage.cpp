#include "collsim/algorithms/offload/node_stage.hpp"

#include "collsim/core/nodes.hpp"

namespace collsim::algorithms::offload {
namespace {

/// Runs a collective among the ranks of this node.
template <Collective collective>
Task run_on_node(const Comm& comm, const Arguments& arguments, Bytes size = {}) {
  // In a tree the leader handles the whole vector log(m) times while most ranks idle. From about
  // this size it is faster to give each rank a piece, in twice as many steps.
  constexpr Bytes min_split_size = kibibytes(collective == Collective::bcast ? 16 : 8);
  constexpr int min_split_ranks = 4;
  const auto select = [](std::string_view name) {
    return Selection{find_algorithm(collective, CommunicatorKind::intra,
                                    collective == Collective::barrier ? "dissemination" : name)};
  };
  static const Selection tree = select("binomial");
  static const Selection split =
      select(collective == Collective::bcast ? "scatter_doubling" : "rabenseifner");
  const Comm node = comm.node();
  if (node.size() == 1) return {};
  const bool splits = size >= min_split_size && node.size() >= min_split_ranks;
  return run(splits ? split : tree, node, {collective, arguments});
}

Task bcast_on_node(const Comm& comm, Slice data) {
  return run_on_node<Collective::bcast>(comm, Bcast{data}, data.bytes());
}

Rank leader_of(const Comm& comm, Rank rank) {
  return comm.nodes().rank_at(comm.nodes().node_of(rank), 0);
}

bool is_leader(const Comm& comm) { return leader_of(comm, comm.rank()) == comm.rank(); }

/// Moves a slice between two ranks, if they are two.
Task pass(Comm comm, Slice data, Rank from, Slice into, Rank to) {
  if (from == to) co_return;
  if (comm.rank() == from) co_await comm.send(data, to);
  if (comm.rank() == to) co_await comm.receive(into, from);
}

Task staged(Comm comm, Barrier call, const Crossing& crossing) {
  co_await run_on_node<Collective::barrier>(comm, call);
  if (is_leader(comm)) co_await crossing.cross(comm, {.output = {Slice{}, 1}});
  co_await run_on_node<Collective::barrier>(comm, call);
}

Task staged(Comm comm, Bcast call, const Crossing& crossing) {
  co_await pass(comm, call.data, call.root, call.data, leader_of(comm, call.root));
  if (is_leader(comm)) co_await crossing.cross(comm, {call.data, {call.data, 1}, call.root});
  co_await bcast_on_node(comm, call.data);
}

/// Reduces into `output` on the leaders that `sink` names.
Task reduce_to_leaders(Comm comm, Slice input, Slice output, Rank sink, const Crossing& crossing) {
  const bool leads = is_leader(comm);
  const Slice of_node =
      comm.node().size() == 1 ? input : comm.scratch(input, leads ? input.length : 0);
  co_await run_on_node<Collective::reduce>(comm, Reduce{input, of_node}, input.bytes());
  if (leads) co_await crossing.cross(comm, {.input = of_node, .output = {output, 1}, .sink = sink});
}

Task staged(Comm comm, Reduce call, const Crossing& crossing) {
  const Rank collector = leader_of(comm, call.root);
  const bool passes_on = comm.rank() == collector && collector != call.root;
  const Slice result = passes_on ? comm.scratch(call.input) : call.output;
  co_await reduce_to_leaders(comm, call.input, result, call.root, crossing);
  co_await pass(comm, result, collector, call.output, call.root);
}

Task staged(Comm comm, Allreduce call, const Crossing& crossing) {
  co_await reduce_to_leaders(comm, call.input, call.output, InterNodePayload::everyone, crossing);
  co_await bcast_on_node(comm, call.output);
}

Task staged(Comm comm, ReduceScatter call, const Crossing& crossing) {
  const Blocks all = comm.scratch(call.input);
  co_await staged(comm, Allreduce{call.input.whole(), all.whole()}, crossing);
  comm.copy(all[comm.rank()], call.output);
}

Task staged(Comm comm, Allgather call, const Crossing& crossing) {
  if (is_leader(comm)) {
    const NodeLayout& nodes = comm.nodes();
    const int node = nodes.node_of(comm.rank());
    Requests blocks = comm.requests();
    for (int position = 1; position < nodes.size_of(node); ++position) {
      const Rank member = nodes.rank_at(node, position);
      blocks.add(comm.start_receive(call.output[member], member));
    }
    comm.copy(call.input, call.output[comm.rank()]);
    co_await blocks.wait_all();
    co_await crossing.cross(comm, {call.output.whole(), call.output, InterNodePayload::by_block});
  } else {
    co_await comm.send(call.input, leader_of(comm, comm.rank()));
  }
  co_await bcast_on_node(comm, call.output.whole());
}

}  // namespace

Task through_leaders(const Comm& comm, const Invocation& call, const Crossing& crossing) {
  return std::visit(
      [&](const auto& arguments) -> Task {
        if constexpr (requires { staged(comm, arguments, crossing); }) {
          return staged(comm, arguments, crossing);
        } else {
          throw Fault{FaultKind::misuse, "this collective has no host stage"};
        }
      },
      call.arguments);
}

}  // namespace collsim::algorithms::offload
