#pragma once

#include <optional>

#include "collsim/core/chain/chain.hpp"
#include "collsim/mpi/dropin/check.hpp"
#include "collsim/mpi/dropin/report.hpp"

namespace collsim::dropin {

/// What the check and the report see of one call. It is made only when they are asked for.
class Observation {
 public:
  /// `report` may be null. Throws CallError.
  Observation(Shadow& shadow, const CallReader& reader, Mode mode, Report* report);
  Observation(const Observation&) = delete;
  Observation& operator=(const Observation&) = delete;
  ~Observation() = default;

  /// Reserves the check's tag. All ranks do so in the same order.
  void enable_check() { check_tag_ = shadow_.next_check_tag(); }
  /// Call it before each execution of the call.
  void begin();

  /// Null unless the call is to be reported.
  mpi::Tally* tally() { return report_ != nullptr ? &tally_ : nullptr; }
  /// Whether the check, if there is one, has heard from all ranks. It never waits.
  bool is_ready() { return !check_ || check_->is_ready(); }

  /// For a call that we have served. Throws a Fault if its result is wrong.
  void conclude();
  /// For a call that goes to the library, because `chain` has declined it or is null.
  void report_native(const Chain* chain) const;

 private:
  CallKind compute_kind() const;

  Shadow& shadow_;
  Mode mode_;
  Report* report_;
  Buffers buffers_;
  CutTable cuts_;
  Plan plan_;
  CallKind kind_;
  std::optional<int> check_tag_;
  std::optional<Check> check_;
  mpi::Tally tally_{.logs_every_call = true};
};

}  // namespace collsim::dropin
