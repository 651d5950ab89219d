#pragma once

#include <optional>
#include <span>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/shmem.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::scenarios {

/// Which of a job's processes are the ranks of a point's communicators. Each of those makes the
/// point's call, all at once.
struct Communicators {
  int count = 1;
  /// Whether processes are assigned to them in turn, instead of in blocks.
  bool interleaved = false;
  /// The processes that each has. They are its ranks, unless an active set picks among them.
  int processes = 1;
  std::optional<ActiveSet> active_set;
  /// If not empty, the processes that are the ranks, as in one call of a workload.
  std::vector<Rank> selected_processes;

  /// From each process's host: the hosts of the first one's ranks, then the second's, and so on.
  std::vector<platform::NodeId> hosts_of_ranks(std::vector<platform::NodeId> of_processes) const;
};

/// The call as each communicator makes it, on its own nodes and with the switches that it is
/// granted. `hosts` is from `hosts_of_ranks`.
std::vector<CollectiveSpec> make_specs(const CollectiveSpec& call,
                                       const platform::Description& platform,
                                       std::span<const platform::NodeId> hosts);

}  // namespace collsim::scenarios
