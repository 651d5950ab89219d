#include "collsim/core/call/step_limiter.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/core/registry/selection.hpp"

namespace collsim {
namespace {

// An algorithm may take `base_step_limit` steps, and `steps_per_piece` more for each pair of ranks
// and for each segment that each rank could handle.
constexpr double base_step_limit = 1e6;
constexpr double steps_per_piece = 64;
// One rank may also exchange each segment with each peer.
constexpr double steps_per_peer_and_segment = 4;

Bytes find_finest_segment(const Selection& selection) {
  Bytes finest = kibibytes(1);
  const auto& parameters = selection.algorithm->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].kind == Parameter::Kind::size && selection.values[i] > 0) {
      finest = std::min(finest, Bytes{selection.values[i]});
    }
  }
  return finest;
}

}  // namespace

StepLimiter::StepLimiter(const Selection& selection, int rank_count)
    : rank_count_{rank_count},
      finest_segment_{find_finest_segment(selection)},
      total_limit_{base_step_limit},
      rank_limit_{base_step_limit} {}

void StepLimiter::add_rank(Bytes size) {
  const Count segment_count = size.value / finest_segment_.value;
  const auto segments = static_cast<double>(segment_count);
  const double share = steps_per_piece * (rank_count_ + segments);
  total_limit_ += share;
  rank_limit_ = std::max(
      rank_limit_, base_step_limit + share + steps_per_peer_and_segment * rank_count_ * segments);
}

void StepLimiter::count_step(Count rank_step_count, Location where) {
  if (static_cast<double>(rank_step_count) > rank_limit_)
    throw_past_limit(" on one rank", rank_limit_, where);
  count_steps(1, where);
}

void StepLimiter::throw_past_limit(const char* scope, double limit, Location where) const {
  throw Fault{FaultKind::never_ends,
              fmt::format("the step count{} exceeds the limit of {:.0f} for {} ranks", scope, limit,
                          rank_count_),
              where};
}

}  // namespace collsim
