#include "collsim/sim/analysis/extrapolation.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "collsim/core/repeated_steps.hpp"
#include "collsim/sim/analysis/message_estimate.hpp"

namespace collsim::sim {
namespace {

/// Below this, no loop over the ranks comes near the limit on messages.
constexpr int min_extrapolated_ranks = 1024;
constexpr int min_sample_size = 8;
constexpr double sampled_message_budget = 2e6;

/// NCCL's rings have one loop for each channel, and are periodic after few steps. The period is
/// the ranks of a node, which the sample size should be a multiple of.
constexpr int min_extrapolated_gpus = 256;
constexpr double max_kernel_messages = 500'000;
constexpr int kernel_sample_size = 16;

std::optional<ExtrapolationPlan> plan_kernel_extrapolation(int loop_length, double message_count) {
  if (message_count <= max_kernel_messages || loop_length < 6 * kernel_sample_size)
    return std::nullopt;
  return ExtrapolationPlan{loop_length, kernel_sample_size,
                           message_count * 3 * kernel_sample_size / loop_length};
}

}  // namespace

std::string ExtrapolationPlan::describe() const {
  return fmt::format("extrapolated from {} of {} repeated steps", 2 * sample_size, loop_length);
}

std::optional<ExtrapolationPlan> plan_extrapolation(const CollectiveSpec& spec) {
  const Algorithm* const algorithm = spec.selection.algorithm;
  const bool is_gpu_kernel = algorithm != nullptr && algorithm->is_gpu_kernel;
  if (spec.ranks() < (is_gpu_kernel ? min_extrapolated_gpus : min_extrapolated_ranks))
    return std::nullopt;
  int loop_length = 0;
  double message_count = 0;
  {
    const StepSampler probe;
    message_count = estimate_message_count(spec) * spec.calls;
    loop_length = probe.get_max_loop_length();
  }
  // An all-to-all with a step for each peer has more steps in flight than that sample holds.
  if (is_gpu_kernel && (!is_alltoall(spec.collective) || loop_length != spec.ranks() - 1))
    return plan_kernel_extrapolation(loop_length, message_count);
  if (message_count <= max_simulated_messages || loop_length < 16 * min_sample_size) {
    return std::nullopt;
  }
  const double affordable_size = sampled_message_budget / (3 * message_count / loop_length);
  const int sample_size = std::max(min_sample_size, static_cast<int>(affordable_size) / 2 * 2);
  const StepSampler sampler{loop_length, sample_size};
  const double sampled_count = 3 * estimate_message_count(spec) * spec.calls;
  if (sampled_count > message_count / 2) return std::nullopt;
  return ExtrapolationPlan{loop_length, sample_size, sampled_count};
}

Timing extrapolate_timing(const ExtrapolationPlan& plan,
                          const std::function<Timing()>& simulate_call) {
  const auto simulate_sample = [&](int sample_size) {
    const StepSampler sampler{plan.loop_length, sample_size};
    return simulate_call();
  };
  const Timing small = simulate_sample(plan.sample_size);
  Timing timing = simulate_sample(2 * plan.sample_size);
  const double factor = 1.0 * (plan.loop_length - 2 * plan.sample_size) / plan.sample_size;
  const auto extend = [factor](Seconds& time, Seconds small_time) {
    time += std::max(time - small_time, Seconds{}) * factor;
  };
  extend(timing.time, small.time);
  for (std::size_t i = 0; i < timing.call_ends.size(); ++i) {
    extend(timing.call_ends[i], small.call_ends[i]);
  }
  for (std::size_t i = 0; i < timing.communicator_ends.size(); ++i) {
    extend(timing.communicator_ends[i], small.communicator_ends[i]);
  }
  timing.messages += std::llround(static_cast<double>(timing.messages - small.messages) * factor);
  return timing;
}

}  // namespace collsim::sim
