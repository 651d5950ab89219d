#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/sim/executor/simulate.hpp"

namespace collsim::sim {

/// How to time a call with too many messages: run it with `sample_size` steps of its longest loop
/// and with twice as many, and extend the difference to `loop_length` steps.
struct ExtrapolationPlan {
  int loop_length = 0;
  int sample_size = 0;
  /// Of both runs together, roughly.
  double message_count = 0;

  /// For a row's `approximation`.
  std::string describe() const;
};

/// A call with more messages than this is extrapolated if it can be.
inline constexpr double max_simulated_messages = 8e6;

/// For a call with equal blocks. Nothing if it is small enough to run in full, or if most of its
/// messages are outside its longest loop of `repeated_steps`.
std::optional<ExtrapolationPlan> plan_extrapolation(const CollectiveSpec& spec);

/// `simulate_call` times the call once, on an idle network.
Timing extrapolate_timing(const ExtrapolationPlan& plan,
                          const std::function<Timing()>& simulate_call);

}  // namespace collsim::sim
