#pragma once

#include <map>
#include <string>
#include <tuple>

#include "collsim/workloads/replay/call_log.hpp"
#include "collsim/workloads/replay/call_planner.hpp"

namespace collsim::workloads {

/// The times of collectives that are simulated once, on an otherwise idle network.
class CallTimes {
 public:
  CallTimes(const ReplaySettings& settings, CallPlanner& planner, CallLog& log)
      : settings_{settings}, planner_{planner}, log_{log} {}

  /// Simulates the collective, unless an equivalent one has been.
  void measure_call(const PlacedJob& job, const Operation& operation);
  /// Nothing unless it has been measured.
  std::optional<Seconds> find_time(const PlacedJob& job, const Operation& operation) const;
  /// For Row::approximation.
  std::string describe_approximation() const;

 private:
  Seconds simulate_family(const PlacedJob& job, const Operation& operation);

  const ReplaySettings& settings_;
  CallPlanner& planner_;
  CallLog& log_;
  /// By job, communicator and call.
  std::map<std::tuple<Rank, CommunicatorId, CallId>, Seconds> times_;
  /// By job, family, call, and which members share a node.
  std::map<std::tuple<Rank, CommunicatorId, CallId, std::vector<int>>, Seconds> family_times_;
  /// The smallest share of a family that ran concurrently, as a count and a total.
  std::pair<std::size_t, std::size_t> least_concurrency_{1, 1};
};

/// Renumbers nodes in the order of their first appearance.
std::vector<int> normalize_nodes(std::vector<int> nodes);

}  // namespace collsim::workloads
