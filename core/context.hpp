#pragma once

#include <cstdint>
#include <optional>

#include "collsim/core/collective.hpp"
#include "collsim/core/location.hpp"

namespace collsim {

class Chain;
class Datatype;
class NodeMap;
class Op;
class AggregationEndpoints;
class RankCalls;
class StepLimiter;
class StridedStepHandler;
enum class PredefinedOp : std::uint8_t;
enum class Primitive : std::uint8_t;

/// What holds for a call on all of its ranks.
struct CallContext {
  const NodeMap* nodes = nullptr;
  /// If set, it serves the call and all that are nested in it.
  const Chain* chain = nullptr;
  const AggregationEndpoints* aggregators = nullptr;
  StepLimiter* step_limiter = nullptr;
  Mode mode = Mode::blocking;
  bool is_finalizing = false;

  bool op_commutes = true;
  /// Of a reduction, if they are predefined.
  std::optional<PredefinedOp> op;
  std::optional<Primitive> primitive;

  // Only a check sets these.
  RankCalls* checked_calls = nullptr;
  std::uint64_t seed = 0;
  std::optional<Location>* arbitrary_choice = nullptr;
  /// It takes each strided copy or reduction as one step, in place of the endpoint.
  StridedStepHandler* strided_step_handler = nullptr;

  /// Sets `op_commutes`, `op` and `primitive`. A null op stands for a call that is no reduction.
  void describe_reduction(const Op& reduction, const Datatype& type);
};

}  // namespace collsim
