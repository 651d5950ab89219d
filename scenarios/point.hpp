#pragma once

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/libraries/library.hpp"
#include "collsim/platform/description.hpp"
#include "collsim/platform/noise.hpp"
#include "collsim/platform/placement.hpp"
#include "collsim/results/results.hpp"
#include "collsim/scenarios/arrivals.hpp"
#include "collsim/scenarios/communicators.hpp"
#include "collsim/sim/network/model.hpp"

namespace collsim::scenarios {

struct WorkloadPoint;

/// One valid combination of a scenario's values: all that is needed to check and time a call.
struct Point {
  std::size_t index = 0;
  Coordinates coordinates;
  std::string variant;

  CollectiveSpec spec;  ///< The first communicator's.
  Bytes size;           ///< As the scenario counts it; with `counts`, their mean.
  Mode mode = Mode::blocking;
  /// If `algorithm` names a library. It has made the selection of `spec`.
  std::optional<libraries::LibraryChoice> library;
  Communicators communicators;
  /// If set, it runs in place of the call, and `spec` gives only the ranks and the chain.
  std::shared_ptr<WorkloadPoint> workload;

  platform::Description platform;
  platform::Placement placement;
  sim::Model model = sim::Model::flow;
  Arrivals arrivals;
  platform::Noise noise;
  int repeats = 1;

  /// Makes it one of its repeats, from zero, each of which draws a random placement, arrivals and
  /// noise of its own.
  void reseed_for(int repeat);

  /// Of all its communicators.
  int processes() const { return communicators.count * communicators.processes; }
  /// As Communicators::hosts_of_ranks. Throws what platform::place does.
  std::vector<platform::NodeId> hosts_of_ranks(const platform::Placement& how,
                                               platform::NodeId hosts) const {
    return communicators.hosts_of_ranks(platform::place(how, processes(), hosts));
  }

  /// Its row before it has run.
  Row blank_row() const;
};

}  // namespace collsim::scenarios
