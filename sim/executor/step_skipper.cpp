#include "collsim/sim/executor/step_skipper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {
namespace {

/// A loop's first steps, and its last, may differ from the others and are always run.
constexpr Count edge_step_count = 2;
/// Durations that differ by no more than this fraction are equal but for rounding.
constexpr double rounding_tolerance = 1e-9;

/// A loop that is not exactly periodic is skipped only if that saves this many messages.
constexpr double min_approximated_messages = 250'000;
constexpr Count min_approximated_window = 16;
/// Estimates of a step's time must agree within this fraction.
constexpr double rate_tolerance = 0.004;
/// The ranks may drift apart within a window by this fraction of it, or by this many steps.
constexpr double max_drift_fraction = 0.01;
constexpr double max_drift_steps = 3;

/// 4, 6, 8, 12, 16, 24, ...: a steady state is found soon after it starts, and in even windows.
Count get_window_end(std::size_t window_index) {
  return (window_index % 2 == 0 ? Count{4} : Count{6}) << window_index / 2;
}

Count get_window_length(std::size_t window_index) {
  return get_window_end(window_index) - get_window_end(window_index - 1);
}

bool are_within(Seconds one, Seconds other, double tolerance) {
  return std::abs(one.value - other.value) <= tolerance * std::max(one, other).value;
}

}  // namespace

int StepSkipper::on_loop_start(Count length) {
  // Another branch of the rank could be doing anything meanwhile.
  if (!endpoint_->is_in_main_branch()) return no_loop;
  ranks_.resize(rank_count_);
  RankState& rank = ranks_[endpoint_->device().rank];
  rank = {.loop_id = rank.loop_id + 1};
  if (rank.loop_id == std::ssize(loops_)) loops_.push_back({.length = length});
  Loop& loop = loops_[rank.loop_id];
  loop.is_skippable &= loop.length == length;
  return loop.is_skippable ? rank.loop_id : no_loop;
}

Count StepSkipper::on_step_end(int loop_id, Count index) {
  Loop& loop = loops_[loop_id];
  if (loop.is_skippable && loop.jump_from < 0) {
    RankState& rank = ranks_[endpoint_->device().rank];
    // Only the innermost loop is measured.
    loop.is_skippable = rank.loop_id == loop_id;
    loop.max_index = std::max(loop.max_index, index);
    compare_signatures(loop, rank, index);
    if (loop.is_skippable && index == get_window_end(rank.window_index)) close_window(loop, rank);
  }
  return index == loop.jump_from ? loop.jump_to : index;
}

void StepSkipper::compare_signatures(Loop& loop, RankState& rank, Count index) {
  StepSignature& earlier = rank.earlier_signatures.at(index % 2);
  if (index > edge_step_count + 2) {
    loop.is_skippable &= earlier.peers == rank.signature.peers;
    loop.has_constant_sizes &= earlier.sizes == rank.signature.sizes;
  }
  earlier = std::exchange(rank.signature, {});
}

void StepSkipper::close_window(Loop& loop, RankState& rank) {
  const std::size_t window_index = rank.window_index++;
  const Seconds now = endpoint_->clock();
  const Seconds duration = now - std::exchange(rank.window_start, now);
  if (loop.windows.size() == window_index) loop.windows.push_back({.min_duration = duration});
  Window& window = loop.windows[window_index];
  window.min_duration = std::min(window.min_duration, duration);
  window.max_duration = std::max(window.max_duration, duration);
  window.mean_duration += duration * (1.0 / rank_count_);
  window.latest_end = std::max(window.latest_end, now);
  for (const StepSignature& signature : rank.earlier_signatures)
    window.message_count += signature.message_count;
  if (++window.rank_count == rank_count_ && window_index > 0) try_skipping(loop, window_index);
}

// The last rank's progress and the mean progress agree only once a slow link or a late rank has
// reached all the others.
std::optional<Seconds> StepSkipper::estimate_steady_duration(const Loop& loop,
                                                             std::size_t window_index) const {
  const Count length = get_window_length(window_index);
  if (length < min_approximated_window) return std::nullopt;
  const Window& window = loop.windows[window_index];
  const Window& previous = loop.windows[window_index - 1];
  const auto step_count = static_cast<double>(length);
  const auto previous_step_count = static_cast<double>(get_window_length(window_index - 1));
  const Seconds mean = window.mean_duration;
  const Seconds drift = window.max_duration - window.min_duration;
  const bool is_steady =
      drift <= mean * rate_tolerance ||
      (drift <= mean * std::max(max_drift_fraction, max_drift_steps / step_count) &&
       are_within(mean, window.latest_end - previous.latest_end, rate_tolerance) &&
       are_within(mean * previous_step_count, previous.mean_duration * step_count, rate_tolerance));
  return is_steady ? std::optional{mean} : std::nullopt;
}

void StepSkipper::try_skipping(Loop& loop, std::size_t window_index) {
  const Window& window = loop.windows[window_index];
  const Count window_length = get_window_length(window_index);
  const Count jump_from = loop.max_index + 1;
  const Count window_count = (loop.length - edge_step_count - jump_from) / window_length;
  if (window_count < 1) return;

  // Each rank counted the messages of two steps.
  const Count message_count = window.message_count * window_count * (window_length / 2);
  const bool is_exact = loop.has_constant_sizes &&
                        are_within(window.min_duration, window.max_duration, rounding_tolerance);
  std::optional<Seconds> duration;
  if (is_exact) {
    duration = window.mean_duration;
  } else if (static_cast<double>(message_count) >= min_approximated_messages) {
    duration = estimate_steady_duration(loop, window_index);
  }
  if (!duration) return;
  loop.jump_from = jump_from;
  loop.jump_to = jump_from + window_count * window_length;
  skipped_steps_.push_back({endpoint_->network_time(),
                            *duration * static_cast<double>(window_count), message_count,
                            is_exact});
}

}  // namespace collsim::sim
