#include "collsim/verify/scaling/scaled_check.hpp"

#include <algorithm>
#include <cmath>

#include "collsim/verify/scaling/smaller_case.hpp"

namespace collsim::verify {
namespace {

/// Up to here a check is started without an estimate, as it ends or exceeds its budget soon.
constexpr int max_unestimated_ranks = 1024;
constexpr int min_sampled_ranks = 8;
/// The full size is extrapolated from at most this many halvings away, if such a size is
/// affordable.
constexpr std::size_t max_extrapolated_halvings = 4;
/// An estimate may be this much too high, so a check within this factor of its limit is started.
constexpr double estimate_tolerance = 1.3;

class SizeSearch {
 public:
  SizeSearch(const Case& test, CheckCost limit, Bytes buffer_limit, const CheckFunction& check)
      : test_{test},
        limit_{limit},
        smaller_limit_{limit.memory, limit.step_count / smaller_case_step_divisor},
        buffer_limit_{buffer_limit},
        check_{check} {}

  ScaledOutcome run() && {
    if (test_.spec.ranks() <= max_unestimated_ranks && try_full_size()) return std::move(result_);
    std::vector<Case> cases{pin_algorithm(test_)};
    while (cases.back().spec.ranks() > min_sampled_ranks) {
      std::optional<Case> half = halve_case(cases.back());
      if (!half) break;
      cases.push_back(std::move(*half));
    }
    for (std::size_t index = cases.size() - 1; index > 0 && try_smaller(cases[index]);) {
      if (index <= max_extrapolated_halvings && samples_.size() >= 2 && try_full_size())
        return std::move(result_);
      const bool can_skip_one = index > 2 && may_fit(cases[index - 2], smaller_limit_);
      index -= can_skip_one ? 2 : 1;
    }
    // A failure on fewer ranks says nothing certain of this size, if that can be checked.
    try_full_size();
    return std::move(result_);
  }

 private:
  struct Sample {
    double ranks;
    CheckCost cost;
  };

  /// By the power law through the last two samples.
  bool may_fit(const Case& candidate, CheckCost limit) const {
    if (samples_.size() < 2) return true;
    const Sample& small = samples_[samples_.size() - 2];
    const Sample& large = samples_.back();
    const auto fits = [&](Count small_cost, Count large_cost, Count max_cost) {
      const auto cost = static_cast<double>(std::max<Count>(large_cost, 1));
      const double exponent = std::log(cost / static_cast<double>(std::max<Count>(small_cost, 1))) /
                              std::log(large.ranks / small.ranks);
      return cost *
                 std::pow(candidate.spec.ranks() / large.ranks, std::clamp(exponent, 1.0, 3.0)) <=
             estimate_tolerance * static_cast<double>(max_cost);
    };
    return fits(small.cost.memory.value, large.cost.memory.value, limit.memory.value) &&
           fits(small.cost.step_count, large.cost.step_count, limit.step_count);
  }

  /// Whether it got a verdict. It is started at most once.
  bool try_full_size() {
    if (has_tried_full_size_ || !may_fit(test_, limit_)) return false;
    has_tried_full_size_ = true;
    Outcome outcome = check_(test_, limit_, buffer_limit_);
    if (outcome.verdict == Verdict::unchecked) return false;
    result_ = {std::move(outcome)};
    return true;
  }

  /// Whether a larger case is worth trying next.
  bool try_smaller(const Case& candidate) {
    if (!may_fit(candidate, smaller_limit_)) return false;
    Outcome outcome =
        check_(candidate, {smaller_limit_.memory, 2 * smaller_limit_.step_count}, Bytes{});
    const Verdict verdict = outcome.verdict;
    if (verdict == Verdict::passed)
      samples_.push_back({static_cast<double>(candidate.spec.ranks()), outcome.cost});
    if (verdict == Verdict::passed || verdict == Verdict::failed)
      result_ = {std::move(outcome), candidate};
    return verdict == Verdict::passed || verdict == Verdict::not_applicable;
  }

  const Case& test_;
  CheckCost limit_;
  CheckCost smaller_limit_;
  Bytes buffer_limit_;
  const CheckFunction& check_;
  std::vector<Sample> samples_;
  bool has_tried_full_size_ = false;
  ScaledOutcome result_;
};

}  // namespace

Count get_step_limit(Bytes memory, int rank_count) {
  constexpr Count bytes_per_step = 32;
  // With more ranks than this, a step waits for memory and takes several times as long.
  constexpr double cached_rank_count = 4096;
  const double step_cost = std::sqrt(std::max(rank_count / cached_rank_count, 1.0));
  const Count step_count = std::max(memory, gibibytes(1)).value / bytes_per_step;
  return static_cast<Count>(static_cast<double>(step_count) / step_cost);
}

ScaledOutcome check_at_affordable_size(const Case& test, Bytes memory, Bytes buffer_limit,
                                       const CheckFunction& check) {
  return SizeSearch{test, {memory, get_step_limit(memory, test.spec.ranks())}, buffer_limit, check}
      .run();
}

}  // namespace collsim::verify
