#pragma once

#include <functional>
#include <span>
#include <string>

#include "collsim/scenarios/scenario.hpp"

namespace collsim::study {

using scenarios::Point;
using scenarios::Scenario;

struct RunSettings {
  int jobs = 1;
  bool verifies = true;
  /// What checking one point may take. It is the same for any number of jobs, as verdicts must be.
  Bytes check_memory = gibibytes(1);
  bool explains = false;
  bool traces = false;
  std::vector<std::string> plugins;  ///< Already loaded into this process.
};

/// How a simulated study is likely to go on.
struct Forecast {
  Seconds to_go;
  double messages = 0;  ///< In the whole study.

  sim::Model model = sim::Model::flow;
  /// Whether the study compares networks, which a model without contention cannot tell apart.
  bool sweeps_network = false;
};

struct RunListener {
  /// Called once for each point, in any order, as soon as it has finished.
  std::function<void(Row)> on_row;
  /// With RunSettings::traces: a point's events, from reports::trace_events.
  std::function<void(std::size_t index, std::string_view events)> on_trace;
  /// Called several times a second.
  std::function<void()> on_tick;
  /// Called in its place by a backend that can see ahead.
  std::function<void(const Forecast&)> on_forecast;
};

/// Turns some of a scenario's points into rows. A point that fails gives a row that says so; only
/// bad input throws, as an InputError.
using Backend = std::function<void(const Scenario&, std::span<const std::size_t> points,
                                   const RunSettings&, const RunListener&)>;

}  // namespace collsim::study
