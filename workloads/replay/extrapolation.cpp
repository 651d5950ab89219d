#include "collsim/workloads/replay/extrapolation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

namespace collsim::workloads {
namespace {

constexpr Count first_sample_size = 4;
/// The largest sample is at most this fraction of the iterations, which bounds the wasted work.
constexpr Count min_iterations_per_sample = 4;
constexpr Count min_extrapolated_iterations = 4 * first_sample_size * min_iterations_per_sample;
constexpr double min_extrapolated_messages = 250'000;
/// Two estimates of an iteration's time must agree within this fraction.
constexpr double iteration_time_tolerance = 0.001;

/// Continues the growth from one replay to the next, `factor` more times.
class LinearExtension {
 public:
  explicit LinearExtension(double factor) : factor_{factor} {}

  /// `result` is the replay that follows `previous`. False if their totals are not of the same
  /// kinds.
  bool extend_result(ReplayResult& result, const ReplayResult& previous) const {
    WorkloadBreakdown& breakdown = result.breakdown;
    const WorkloadBreakdown& earlier = previous.breakdown;
    if (!std::ranges::is_permutation(breakdown.critical_path, earlier.critical_path, {},
                                     &CriticalCall::call, &CriticalCall::call) ||
        breakdown.calls.size() != earlier.calls.size()) {
      return false;
    }
    extend(result.time, previous.time);
    extend(result.message_count, previous.message_count);
    extend(result.job_ends, previous.job_ends);
    extend(breakdown.rank_ends, earlier.rank_ends);
    for (const auto time :
         {&WorkloadBreakdown::compute, &WorkloadBreakdown::exposed_communication,
          &WorkloadBreakdown::overlapped_communication, &WorkloadBreakdown::ideal_network_time}) {
      extend(breakdown.*time, earlier.*time);
    }
    for (std::size_t index = 0; index < breakdown.calls.size(); ++index) {
      extend(breakdown.calls[index].count, earlier.calls[index].count);
      extend(breakdown.calls[index].bytes.value, earlier.calls[index].bytes.value);
      extend(breakdown.calls[index].time, earlier.calls[index].time);
    }
    for (CriticalCall& call : breakdown.critical_path)
      extend(call.time,
             std::ranges::find(earlier.critical_path, call.call, &CriticalCall::call)->time);
    std::ranges::stable_sort(breakdown.critical_path, std::greater{}, &CriticalCall::time);
    // A call that the critical path takes less and less cannot be extended.
    return breakdown.critical_path.empty() || breakdown.critical_path.back().time >= Seconds{};
  }

 private:
  void extend(Seconds& time, Seconds previous) const { time += (time - previous) * factor_; }
  void extend(Count& count, Count previous) const {
    const double increase = static_cast<double>(count - previous) * factor_;
    constexpr Count max_count = std::numeric_limits<Count>::max();
    count = increase < static_cast<double>(max_count - count) / 2 ? count + std::llround(increase)
                                                                  : max_count;
  }
  void extend(std::vector<Seconds>& times, const std::vector<Seconds>& previous) const {
    for (std::size_t index = 0; index < times.size(); ++index)
      extend(times[index], previous[index]);
  }

  double factor_;
};

/// Whether the end of the job, and of each listed rank, grows in proportion to the iterations.
bool is_steady(const ReplayResult& first, const ReplayResult& second, const ReplayResult& third) {
  const Seconds tolerance = (third.time - second.time) * iteration_time_tolerance;
  const auto is_linear = [&](const auto& get_time) {
    const Seconds error =
        get_time(third) - get_time(second) - (get_time(second) - get_time(first)) * 2.0;
    return std::abs(error.value) <= tolerance.value;
  };
  for (std::size_t rank = 0; rank < third.breakdown.rank_ends.size(); ++rank) {
    if (!is_linear([rank](const ReplayResult& result) { return result.breakdown.rank_ends[rank]; }))
      return false;
  }
  return is_linear([](const ReplayResult& result) { return result.time; });
}

}  // namespace

Count estimate_replayed_iterations(Count repeat_count) {
  return repeat_count < min_extrapolated_iterations ? repeat_count : 7 * first_sample_size;
}

std::optional<ReplayResult> extrapolate_replay(Count repeat_count,
                                               const std::function<ReplayResult(Count)>& replay) {
  if (repeat_count < min_extrapolated_iterations) return std::nullopt;
  ReplayResult first = replay(first_sample_size);
  // An iteration with no messages costs something too.
  const auto work = static_cast<double>(first.message_count + first_sample_size);
  if (work / first_sample_size * static_cast<double>(repeat_count) < min_extrapolated_messages)
    return std::nullopt;

  ReplayResult second = replay(2 * first_sample_size);
  for (Count size = 4 * first_sample_size; size <= repeat_count / min_iterations_per_sample;
       size *= 2) {
    ReplayResult third = replay(size);
    ReplayResult result = third;
    const LinearExtension extension{2 * static_cast<double>(repeat_count - size) /
                                    static_cast<double>(size)};
    if (is_steady(first, second, third) && extension.extend_result(result, second)) {
      result.approximation += result.approximation.empty() ? "" : "; ";
      result.approximation +=
          fmt::format("extrapolated from {} of {} iterations", size, repeat_count);
      return result;
    }
    first = std::exchange(second, std::move(third));
  }
  return std::nullopt;
}

}  // namespace collsim::workloads
