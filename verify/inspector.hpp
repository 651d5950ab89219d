#pragma once

#include <optional>

#include "collsim/core/call/plan.hpp"
#include "collsim/results/finding.hpp"
#include "collsim/sim/executor/observer.hpp"

namespace collsim::verify {

/// One check of one call: an observer that also sees how the call begins, and judges how it ended.
class Inspector : public sim::Observer {
 public:
  /// Comes for each rank in order, before any step.
  virtual void on_begin(EndpointId /*rank*/, const Call& /*call*/, const Plan& /*plan*/) {}
  /// Comes after that for each aggregator in order.
  virtual void on_aggregator(EndpointId /*aggregator*/, const Plan& /*plan*/) {}
  /// Comes when the call has ended cleanly.
  virtual std::optional<Failure> conclude() { return std::nullopt; }
};

}  // namespace collsim::verify
