#pragma once

#include "collsim/core/location.hpp"
#include "collsim/support/units.hpp"

namespace collsim {

struct Selection;

/// Stops an endless algorithm: one that takes far more steps than its ranks and segments need.
/// All ranks of a call share one.
class StepLimiter {
 public:
  StepLimiter(const Selection& selection, int rank_count);

  /// Raises the limits for one rank's part in one call, whose buffers hold `size` bytes.
  void add_rank(Bytes size);

  /// Throws a Fault if the steps of all ranks exceed their limit.
  void count_steps(Count step_count, Location where) {
    step_count_ += static_cast<double>(step_count);
    if (step_count_ > total_limit_) throw_past_limit("", total_limit_, where);
  }
  /// Also limits a single rank, whose eager sends would otherwise fill the memory first.
  void count_step(Count rank_step_count, Location where);

 private:
  [[noreturn]] void throw_past_limit(const char* scope, double limit, Location where) const;

  int rank_count_;
  Bytes finest_segment_;
  double step_count_ = 0;
  double total_limit_;
  double rank_limit_;
};

}  // namespace collsim
