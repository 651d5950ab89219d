#pragma once

#include <functional>
#include <optional>

#include "collsim/sim/executor/rank_quotient.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/link_quotient.hpp"

namespace collsim::sim {

/// A call in which the ranks of a class take the same steps at the same times.
/// Simulating one rank of each class then gives the time of the whole call.
///
/// That holds if the ranks of a class have equal traces, if their nth sends go to equal receives of
/// one class, and if the links that those sends cross carry equal traffic. Max-min sharing cannot
/// tell such messages apart. All three conditions are checked for every message, by 64-bit hashes.
struct Symmetry {
  RankQuotient ranks;
  LinkQuotient links;
  /// Branches that become ready at one instant may run in another order than among all ranks, so
  /// the time is approximate.
  bool has_branches = false;
};

/// Nothing if the call is small, has no such classes, or is better served by skipping its steps.
/// The network of `machine` is not used. `report_progress` is given the messages traced so far,
/// before each rank runs.
std::optional<Symmetry> find_symmetry(const CollectiveSpec& spec, Mode mode, const Machine& machine,
                                      platform::Fabric& fabric,
                                      const std::function<void(Count)>& report_progress);

}  // namespace collsim::sim
