#include "collsim/audit/causes.hpp"

#include <algorithm>

#include "collsim/verify/reference/scalar.hpp"

namespace collsim::audit {
namespace {

using verify::Case;

std::pair<PredefinedOp, bool> get_kernel_family(const CollectiveSpec& spec) {
  using enum PredefinedOp;
  PredefinedOp op = *spec.op.predefined();
  if (op == max) op = min;
  if (op == maxloc) op = minloc;
  if (is_logical(op)) op = land;
  if (op == bor || op == bxor) op = band;
  return {op, verify::scalar_of(*spec.type.uniform_primitive()).is_integer()};
}

bool reaches(const Cause& cause, Case test) {
  const Case& shrunk = cause.shrunk.test;
  test.mode = shrunk.mode;  // Shrinking may have led to another mode that fails too.
  if (cause.kernels.empty()) return contains(test, shrunk);
  // Only a call that differs from a kernel's cause in nothing else can add a kernel to it.
  return cause.kernels.contains(kernel_name(test)) ||
         (traits_of(test) == traits_of(shrunk) && share_kernel_family(test, shrunk));
}

}  // namespace

Symptom symptom_of(FaultKind kind) {
  switch (kind) {
    case FaultKind::crash:
      return Symptom::crash;
    case FaultKind::error_return:
      return Symptom::error_return;
    case FaultKind::never_ends:
    case FaultKind::deadlock:
      return Symptom::hang;
    case FaultKind::early_exit:
      return Symptom::early_exit;
    case FaultKind::ranks_differ:
      return Symptom::other_bits;
    default:
      return Symptom::wrong_result;
  }
}

bool is_in_a_kernel(const verify::FailedCase& shrunk) {
  const Traits traits = traits_of(shrunk.test) & ~layout_of(shrunk.test);
  return symptom_of(shrunk.failure) == Symptom::wrong_result && traits.count() == 1 &&
         has(traits, Trait::special_kernel);
}

bool share_kernel_family(const Case& a, const Case& b) {
  return !kernel_name(a).empty() && !kernel_name(b).empty() &&
         get_kernel_family(a.spec) == get_kernel_family(b.spec);
}

bool Causes::explain(const verify::FailedCase& failed) {
  const auto cause = std::ranges::find_if(causes_, [&](const Cause& each) {
    return each.symptoms.contains(symptom_of(failed.failure)) && reaches(each, failed.test);
  });
  if (cause == causes_.end()) return false;
  if (!cause->kernels.empty()) cause->kernels.insert(kernel_name(failed.test));
  return true;
}

const Cause* Causes::fatal_to(const Case& test) const {
  const auto found = std::ranges::find_if(
      causes_, [&](const Cause& cause) { return cause.can_be_fatal() && reaches(cause, test); });
  return found == causes_.end() ? nullptr : &*found;
}

const Cause* Causes::add(const verify::FailedCase& shrunk, const verify::FailedCase& original) {
  const std::set symptoms{symptom_of(shrunk.failure), symptom_of(original.failure)};
  const auto same = std::ranges::find_if(causes_, [&](const Cause& each) {
    return contains(each.shrunk.test, shrunk.test) && contains(shrunk.test, each.shrunk.test) &&
           (symptom_of(each.shrunk.failure) == Symptom::hang) ==
               (symptom_of(shrunk.failure) == Symptom::hang);
  });
  if (same != causes_.end()) {
    same->symptoms.insert_range(symptoms);
    return nullptr;
  }
  if (explain(shrunk)) return nullptr;
  Cause& cause = causes_.emplace_back(shrunk, symptoms);
  if (is_in_a_kernel(shrunk)) cause.kernels.insert(kernel_name(shrunk.test));
  cause.functions.insert(function_name(original.test.spec.collective, original.test.mode));
  return &cause;
}

}  // namespace collsim::audit
