#pragma once

#include <deque>
#include <set>
#include <string>

#include "collsim/audit/traits.hpp"
#include "collsim/verify/campaign/shrink.hpp"

namespace collsim::audit {

/// How a failure looks from outside. One defect may show as any kind of wrong result.
enum class Symptom : std::uint8_t {
  wrong_result,
  other_bits,
  early_exit,
  error_return,
  crash,
  hang
};

Symptom symptom_of(FaultKind kind);
inline Symptom symptom_of(const Failure& failure) { return symptom_of(failure.kind); }
/// Whether it ends the launch that it is in.
constexpr bool is_fatal(Symptom symptom) { return symptom >= Symptom::early_exit; }

/// A failure that has been shrunk, and confirmed alone.
struct Cause {
  verify::FailedCase shrunk;
  /// A stray write shows in several ways.
  std::set<Symptom> symptoms;
  /// If it is in a kernel, the ops and types that fail alike, by kernel_name.
  std::set<std::string> kernels;
  /// The MPI functions in which it has shown.
  std::set<std::string> functions;

  bool can_be_fatal() const { return is_fatal(*symptoms.rbegin()); }
};

/// Whether a shrunk failure needs nothing but its predefined op and type.
bool is_in_a_kernel(const verify::FailedCase& shrunk);
/// Whether both reduce with ops and types that libraries implement with one piece of code.
bool share_kernel_family(const verify::Case& a, const verify::Case& b);

/// The causes of failure of one MPI function on one kind of communicator. A cause of another
/// function never explains or defers a case, so what is found does not depend on the audit's scope.
class Causes {
 public:
  /// Whether a known cause accounts for a failure. The cause then records its kernel.
  bool explain(const verify::FailedCase& failed);
  /// The known cause that would probably end the launch of `test`.
  const Cause* fatal_to(const verify::Case& test) const;

  /// The cause, if it is new. References to causes stay valid.
  const Cause* add(const verify::FailedCase& shrunk, const verify::FailedCase& original);
  const std::deque<Cause>& get_all() const { return causes_; }

 private:
  std::deque<Cause> causes_;
};

}  // namespace collsim::audit
