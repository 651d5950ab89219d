#pragma once

#include <memory>
#include <optional>
#include <string>

#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/results/finding.hpp"
#include "collsim/verify/budget.hpp"
#include "collsim/verify/case.hpp"
#include "collsim/verify/heartbeat.hpp"

namespace collsim::verify {

/// Which evidence to gather. Hazards are always checked.
struct Checks {
  bool provenance = true;
  bool buffers = true;
};

struct Outcome {
  Verdict verdict = Verdict::unchecked;
  Checks checks{false, false};  ///< Those that ran.
  std::string reason;           ///< Why it is unchecked or not applicable.
  std::optional<Failure> failure;
  DispatchResult dispatch_result;  ///< Of the last call, if a chain served it.
  CheckCost cost{Bytes{}, 0};
  /// Where a wildcard receive or a wait-any took one of several possible orders, if one did.
  std::optional<Location> arbitrary_choice;
};

/// Such as `provenance and buffers`, or `none`.
std::string_view name_of(Checks checks);

/// The caveat for a pass with `Outcome::arbitrary_choice`.
std::string describe_arbitrary_choice(Location where);

/// About how much memory a spec's buffers take on all ranks, without scratch.
Bytes buffer_footprint(const CollectiveSpec& spec);

/// The reference's own copies and the scratch make a check take this many times the footprint.
inline constexpr Count working_copies = 8;

inline constexpr Bytes default_buffer_limit = mebibytes(64);

/// Runs cases in this process, with no network and no buffering.
/// It keeps its memory from one case to the next.
class Checker {
 public:
  explicit Checker(Heartbeat heartbeat = [](Turn /*turn*/) {});
  ~Checker();

  /// The spec must be valid.
  Outcome check(const Case& test, Checks checks = {});

  /// With provenance if it fits in `memory`, and with buffers if they fit in that and in
  /// `buffer_limit`. Past that size they add seconds, and no evidence about the algorithm.
  Outcome check_within(const Case& test, CheckCost limit, Bytes buffer_limit);
  Outcome check_within(const Case& test, Bytes memory, Bytes buffer_limit = default_buffer_limit) {
    return check_within(test, CheckCost{memory}, buffer_limit);
  }

  /// By StridedProvenance alone, which never gives a failure: the verdict is then `unchecked`.
  Outcome prove_strided(const Case& test, CheckCost limit = {});

 private:
  class Session;

  enum class Engine : std::uint8_t {
    exact,
    exact_until_strided,  ///< Throws LongStridedStep.
    strided,              ///< Throws NotProved.
  };

  Outcome check(const Case& test, Checks checks, Engine engine, CheckCost limit,
                Bytes scratch_limit);

  Heartbeat heartbeat_;
  std::unique_ptr<Session> session_;
};

}  // namespace collsim::verify
