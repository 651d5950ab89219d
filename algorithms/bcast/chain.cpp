#include "collsim/algorithms/patterns/small_trees.hpp"
#include "collsim/algorithms/patterns/tree.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::bcast_chain {
namespace {

// Segments flow down c chains that hang from the root.
// Cost: with s segments, about (p / c + s) * latency + (p / c + c * s) * n / s / bandwidth.
Task chain(Comm comm, Bcast call, int chains, Bytes segment) {
  return tree_bcast(comm, ChainTree{comm, call.root, chains}, call.data, segment);
}

// Cost: (p + s - 2) * (latency + n / s / bandwidth).
Task pipeline(Comm comm, Bcast call, Bytes segment) { return chain(comm, call, 1, segment); }

const Registration several{chain,
                           {.name = "chain",
                            .serves = {{Collective::bcast, 2}},
                            .summary = "Segments flow down several chains that hang from the root.",
                            .parameters = {ChainTree::chains, Parameter::segment(kibibytes(64))}}};

const Registration single{pipeline,
                          {.name = "pipeline",
                           .serves = {{Collective::bcast, 3}},
                           .summary = "Segments flow down one chain of all the ranks.",
                           .parameters = {Parameter::segment(kibibytes(64))}}};

}  // namespace
}  // namespace collsim::algorithms::bcast_chain
