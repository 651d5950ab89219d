#pragma once

#include <algorithm>
#include <limits>

#include "collsim/support/units.hpp"

namespace collsim::verify {

/// Thrown by a check that has exceeded its Budget.
struct OverBudget {};

/// What a check takes, or may take.
struct CheckCost {
  Bytes memory{std::numeric_limits<Count>::max()};
  Count step_count = std::numeric_limits<Count>::max();
};

/// The memory and the steps that the checks of one case may take.
class Budget {
 public:
  explicit Budget(CheckCost limit) : limit_{limit} {}

  CheckCost get_limit() const { return limit_; }
  CheckCost get_usage() const { return {peak_, step_count_}; }

  void spend(Bytes size) {
    if (size > limit_.memory - spent_) throw OverBudget{};
    spent_ += size;
    peak_ = std::max(peak_, spent_);
  }
  void refund(Bytes size) { spent_ = spent_ - size; }
  void count_step() {
    if (++step_count_ > limit_.step_count) throw OverBudget{};
  }

 private:
  CheckCost limit_;
  Bytes spent_;
  Bytes peak_;
  Count step_count_ = 0;
};

}  // namespace collsim::verify
