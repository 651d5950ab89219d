#pragma once

#include <memory>
#include <string>

#include "collsim/platform/description.hpp"
#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/model.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

class LinkQuotient;

/// A platform under a network model, built once and then asked for a network for each run.
///
/// SimGrid holds one platform per process and never resets its clock. `flow` and `loggp` keep their
/// own time, so they serve any number of runs with identical results, and a process may build any
/// number of them on generated topologies. An XML file can be loaded once per process, and a
/// `simgrid:` model serves one run; after that, only a new process will do.
class Cluster {
 public:
  /// Throws an InputError, which is a platform::KeyError if a key of the description is at fault.
  Cluster(const platform::Description& description, Model model);
  ~Cluster();

  /// Whether this process, after what it has built so far, can still build such a cluster.
  static bool can_build(const platform::Description& description, Model model);

  platform::NodeId host_count() const;

  /// The name of a host or a switch.
  std::string node_name(platform::NodeId node) const;

  /// Routes, links and their names, and how long a message takes when it meets no other.
  platform::Fabric& fabric() const;

  /// Whether `new_network` may be called, and will give what it would in a new process.
  bool can_run() const;

  /// An idle network at time zero. It must not outlive the cluster, or overlap with another.
  /// Its `transmit` throws a platform::NetworkFailure for a message over a failed link or host.
  /// `quotient` is only for the flow models.
  std::unique_ptr<Network> new_network(LinkQuotient* quotient = nullptr);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace collsim::sim
