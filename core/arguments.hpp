#pragma once

#include <variant>

#include "collsim/core/collective.hpp"
#include "collsim/core/group.hpp"
#include "collsim/core/slice.hpp"

// What an algorithm is given. A plain form and its v-form share one struct, whose blocks are dense
// and in rank order. What MPI says to ignore on a rank is empty there.
//
// `input` is read-only. In a call in place it is exactly the slice that the same data has in
// `output`, so `comm.copy(input, ...)` is then free. All-to-alls and reduce-scatters never alias.
//
// On an inter-communicator, blocks are per remote rank, and `root` is `this_root` on the root and
// the root's rank in the other group. The rest of the root's group never enters the algorithm.

namespace collsim {

class VirtualTopology;

struct Barrier {};

struct Bcast {
  Slice data;
  Rank root = 0;
};

struct Gather {
  Slice input;
  Blocks output;
  Rank root = 0;
};

struct Scatter {
  Blocks input;
  Slice output;
  Rank root = 0;
};

struct Allgather {
  Slice input;
  Blocks output;
};

struct Alltoall {
  Blocks input;
  Blocks output;
};

struct Reduce {
  Slice input;
  Slice output;
  Rank root = 0;
};

struct Allreduce {
  Slice input;
  Slice output;
};

struct ReduceScatter {
  Blocks input;  ///< Cut by the counts of this rank's own group, on an inter-communicator too.
  Slice output;
};

/// For exscan too, where rank 0 has no output.
struct Scan {
  Slice input;
  Slice output;
};

/// `output` has a block for each source of this rank. That of a source which is `nobody` is empty,
/// and so is the `input` of a rank that sends to nobody.
struct NeighborAllgather {
  Slice input;
  Blocks output;
  const VirtualTopology* topology = nullptr;
  /// Of each block, known also to a rank without neighbours. Zero in the v-form.
  Count block_length = 0;
};

/// `input` has a block for each destination and `output` one for each source. That of a neighbour
/// which is `nobody` is empty.
struct NeighborAlltoall {
  Blocks input;
  Blocks output;
  const VirtualTopology* topology = nullptr;
  /// Of each block, known also to a rank without neighbours. Zero in the v- and w-forms.
  Count block_length = 0;
};

using Arguments = std::variant<Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce,
                               Allreduce, ReduceScatter, Scan, NeighborAllgather, NeighborAlltoall>;

/// One rank's dense view of a collective call.
struct Invocation {
  Collective collective = Collective::barrier;
  Arguments arguments;
};

}  // namespace collsim
