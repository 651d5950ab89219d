#pragma once

#include <span>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/platform/host_costs.hpp"
#include "collsim/platform/noise.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

class Observer;
class RankQuotient;

/// Where and when a spec's ranks run.
struct Machine {
  Network* network = nullptr;
  platform::HostCosts costs;
  std::span<const platform::NodeId> hosts;  ///< One per rank.
  std::span<const Seconds> arrivals;        ///< One per rank, or none if all start at zero.
  platform::Noise noise;
  /// Whether periodic steps may be skipped. They never are under an observer.
  bool may_skip_steps = false;
  /// For a symmetric call on the network of its LinkQuotient. No steps are skipped then.
  RankQuotient* rank_quotient = nullptr;
};

struct Timing {
  Seconds time;  ///< From zero until the last rank finishes.
  Count messages = 0;
  DispatchResult dispatch_result;
  /// When each call had ended on all ranks, if there were several in a row.
  std::vector<Seconds> call_ends;
  /// When each communicator finished, if there were several.
  std::vector<Seconds> communicator_ends;
  /// Steps were skipped that were not exactly periodic.
  bool has_averaged_steps = false;
  /// As Network::has_approximated.
  bool has_approximate_rates = false;
};

/// Times specs side by side, with no payload. They must be valid, within their algorithms'
/// preconditions, and alike in ranks and calls. The machine has the hosts of each in turn, and one
/// set of arrivals for all. An observer tells them apart by `global_index`.
/// Throws a Fault if an algorithm does not end cleanly.
Timing simulate(std::span<const CollectiveSpec> specs, const Machine& machine, Mode mode,
                Observer* observer = nullptr);

inline Timing simulate(const CollectiveSpec& spec, const Machine& machine,
                       Observer* observer = nullptr) {
  return simulate({&spec, 1}, machine, Mode::blocking, observer);
}

}  // namespace collsim::sim
