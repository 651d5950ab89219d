#pragma once

#include <string>
#include <vector>

#include "collsim/core/algorithm.hpp"
#include "collsim/importers/c/include/collsim/register.h"
#include "collsim/importers/c/rank_statics.hpp"

namespace collsim::importers {

/// A function of a plug-in that collsim-cc has built. It lasts as long as the process.
struct CAlgorithm {
  std::string name;
  std::string summary;
  Collective collective = Collective::barrier;
  collsim_adapter* adapter = nullptr;  ///< If null, `function` has exactly MPI's signature.
  collsim_function* function = nullptr;
  std::uint64_t flags = 0;
  PluginImage image;
  std::vector<ParameterBinding> bindings;

  bool has_flag(std::uint64_t flag) const { return (flags & flag) != 0; }
  /// The argument of COLLSIM_MIN_RANKS or its like, given its value for 1. It is 0 if absent.
  Count get_bound(std::uint64_t unit) const { return static_cast<Count>(flags / unit % 65536); }
};

Task run_c_algorithm(const CAlgorithm* algorithm, Comm comm, Invocation call,
                     ParameterValues values);

}  // namespace collsim::importers

/// Each collective, with the name of its MPI function.
#define COLLSIM_MPI_COLLECTIVES(COLLECTIVE)              \
  COLLECTIVE(barrier, Barrier)                           \
  COLLECTIVE(bcast, Bcast)                               \
  COLLECTIVE(gather, Gather)                             \
  COLLECTIVE(gatherv, Gatherv)                           \
  COLLECTIVE(scatter, Scatter)                           \
  COLLECTIVE(scatterv, Scatterv)                         \
  COLLECTIVE(allgather, Allgather)                       \
  COLLECTIVE(allgatherv, Allgatherv)                     \
  COLLECTIVE(alltoall, Alltoall)                         \
  COLLECTIVE(alltoallv, Alltoallv)                       \
  COLLECTIVE(alltoallw, Alltoallw)                       \
  COLLECTIVE(reduce, Reduce)                             \
  COLLECTIVE(allreduce, Allreduce)                       \
  COLLECTIVE(reduce_scatter, Reduce_scatter)             \
  COLLECTIVE(reduce_scatter_block, Reduce_scatter_block) \
  COLLECTIVE(scan, Scan)                                 \
  COLLECTIVE(exscan, Exscan)                             \
  COLLECTIVE(neighbor_allgather, Neighbor_allgather)     \
  COLLECTIVE(neighbor_allgatherv, Neighbor_allgatherv)   \
  COLLECTIVE(neighbor_alltoall, Neighbor_alltoall)       \
  COLLECTIVE(neighbor_alltoallv, Neighbor_alltoallv)     \
  COLLECTIVE(neighbor_alltoallw, Neighbor_alltoallw)
