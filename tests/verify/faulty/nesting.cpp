#include "collsim/core/nodes.hpp"
#include "collsim/core/registry/selection.hpp"
#include "verify/faulty/variant.hpp"

namespace collsim::faulty {
namespace {

enum class Flaw : std::uint8_t {
  none,
  decides_by_rank,
  decides_by_own_block,
  calls_itself,
  other_collective,
  submits_unsupported_op,
  limit_wraps,
  node_ranks_on_parent,
  ignores_node_layout,
};

template <class Call>
Task run_named(const Comm& comm, Collective collective, std::string_view name, const Call& call) {
  return run(parse_selection(collective, CommunicatorKind::intra, name), comm, {collective, call});
}

// Stands for an offload that takes short vectors and commutative ops, and otherwise falls back.
template <Flaw flaw>
Task fallback(Comm comm, Allreduce call) {
  constexpr Count limit = 32;
  const Count length = flaw == Flaw::limit_wraps ? narrowed(call.input.length) : call.input.length;
  const bool accepts = length <= limit &&
                       (comm.op_commutes() || flaw == Flaw::submits_unsupported_op) &&
                       (flaw != Flaw::decides_by_rank || comm.rank() != 2);
  if (accepts) {
    co_await run_named(comm, Collective::allreduce, "ring",
                       Allreduce{call.input.first(length), call.output.first(length)});
  } else if (flaw == Flaw::calls_itself) {
    co_await run_named(comm, Collective::allreduce, "fallback_calls_itself", call);
  } else if (flaw == Flaw::other_collective) {
    co_await run_named(comm, Collective::reduce, "binomial", call);
  } else {
    co_await run_named(comm, Collective::allreduce, "recursive_doubling", call);
  }
}

template <Flaw flaw>
Task choosing(Comm comm, Allgather call) {
  const Slice measure = flaw == Flaw::decides_by_own_block ? call.input : call.output.whole();
  return run_named(comm, Collective::allgatherv, measure.length > 64 ? "ring" : "spreading_none",
                   call);
}

template <Flaw flaw>
Task by_nodes(Comm comm, Allreduce call) {
  const bool keeps_order = comm.op_commutes() || comm.nodes().is_consecutive();
  if (!keeps_order && flaw != Flaw::ignores_node_layout) {
    co_await dispatch(comm, Collective::allreduce, call);
    co_return;
  }
  const Comm node = comm.node();
  const Comm wire = flaw == Flaw::node_ranks_on_parent ? comm : node;
  if (node.rank() > 0) {
    co_await wire.send(call.input, 0);
    co_await wire.receive(call.output, 0);
    co_return;
  }
  const Slice inbox = comm.scratch(call.input);
  comm.copy(call.input, call.output);
  for (Rank member = 1; member < node.size(); ++member) {
    co_await wire.receive(inbox, member);
    comm.reduce(call.output, inbox, call.output);
  }
  co_await dispatch(comm.across_nodes(), Collective::allreduce,
                    Allreduce{call.output, call.output});
  for (Rank member = 1; member < node.size(); ++member) co_await wire.send(call.output, member);
}

const Family allreduces =
    Family{{.serves = {{Collective::allreduce}}}}
        .add(VARIANT(fallback, none))
        .add(VARIANT(fallback, decides_by_rank), "divergent_paths")
        .add(VARIANT(fallback, calls_itself), "never_ends")
        .add(VARIANT(fallback, other_collective), "misuse")
        .add(VARIANT(fallback, submits_unsupported_op), "misuse")
        .add(VARIANT(fallback, limit_wraps), "uninitialised_data")
        .add(VARIANT(by_nodes, none))
        .add(VARIANT(by_nodes, node_ranks_on_parent), "deadlock")
        .add(VARIANT(by_nodes, ignores_node_layout), "reordered_contribution");

const Family allgathers = Family{{.serves = {{Collective::allgatherv}}}}
                              .add(VARIANT(choosing, none))
                              .add(VARIANT(choosing, decides_by_own_block), "divergent_paths");

}  // namespace
}  // namespace collsim::faulty
