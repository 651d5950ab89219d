#pragma once

#include <span>

#include "collsim/core/datatype/datatype.hpp"
#include "collsim/core/group.hpp"
#include "collsim/core/op/op.hpp"

namespace collsim {

class VirtualTopology;

/// The count and type arguments of one side of a call. The spans must outlive the call.
struct Shape {
  Count count = 0;
  Datatype type;
  /// A v-form's counts and displacements, one per peer, in place of `count`.
  std::span<const Count> counts;
  std::span<const Count> displacements;  ///< In extents, but in bytes for alltoallw.
  std::span<const Datatype> types;       ///< For alltoallw, in place of `type`.
};

/// One rank's arguments to a collective, with MPI's meaning. Those that MPI ignores are not read.
/// Where MPI has one count and type, as in bcast and the reductions, they go in `receive`.
struct Call {
  Collective collective = Collective::barrier;
  Shape send;
  Shape receive;
  Op op;
  Rank root = 0;  ///< On an inter-communicator also `this_root` or `null_root`.
  bool in_place = false;
  /// The communicator's, for a neighbourhood collective. It must outlive the call.
  const VirtualTopology* topology = nullptr;
};

/// Where a call's data is. Bcast uses `receive`. In place, the buffer that MPI_IN_PLACE would
/// replace is not read.
struct Buffers {
  const void* send = nullptr;
  void* receive = nullptr;
};

}  // namespace collsim
