#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::reduce_chain {
namespace {

// Segments flow up c chains to the root. An op that does not commute needs the chains to hang from
// rank 0, which then passes the result on.
// Cost: with s segments, about (p / c + s) * latency + (p / c + c * s) * n / s / bandwidth.
Task chain(Comm comm, Reduce call, int chains, Bytes segment) {
  return tree_reduce(comm, ChainTree{comm, comm.op_commutes() ? call.root : 0, chains}, call,
                     segment);
}

// Cost: (p + s - 2) * (latency + n / s / bandwidth).
Task pipeline(Comm comm, Reduce call, Bytes segment) { return chain(comm, call, 1, segment); }

const Registration several{chain,
                           {.name = "chain",
                            .serves = {{Collective::reduce, 2}},
                            .summary = "Segments flow up several chains to the root.",
                            .parameters = {ChainTree::chains, Parameter::segment(kibibytes(64))}}};

const Registration single{pipeline,
                          {.name = "pipeline",
                           .serves = {{Collective::reduce, 3}},
                           .summary = "Segments flow up one chain of all the ranks.",
                           .parameters = {Parameter::segment(kibibytes(64))}}};

}  // namespace
}  // namespace collsim::algorithms::reduce_chain
