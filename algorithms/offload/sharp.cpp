// SHARP: switches reduce and multicast. A small call goes in operations of one payload each, a
// window of them at a time; a large one streams, if the group holds the streaming lock.
// Cost: 2 * levels * (latency + switch time), plus n / payload operation times or n / streaming
// rate.

#include "collsim/algorithms/offload/sharp.hpp"

#include "collsim/algorithms/offload/offload.hpp"
#include "collsim/algorithms/offload/switch_crossing.hpp"
#include "collsim/core/chain/aggregation_endpoints.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/core/op/op.hpp"
#include "collsim/platform/sharp_grant/sharp_grant.hpp"

namespace collsim::algorithms::offload {
namespace {

bool is_offered_by_sharp(Collective collective) {
  using enum Collective;
  return collective == barrier || collective == bcast || collective == reduce ||
         collective == allreduce || collective == allgather || is_reduce_scatter(collective);
}

/// The real library has no low-latency form of these.
bool needs_streaming(Collective collective) {
  return collective == Collective::allgather || is_reduce_scatter(collective);
}

std::optional<platform::SharpGrant> find_sharp_grant(const CallContext& context) {
  if (context.aggregators == nullptr) return std::nullopt;
  return platform::decode_sharp_grant(context.aggregators->switch_tree().capabilities);
}

bool fits_switch(Primitive primitive) {
  using enum Primitive;
  return primitive != long_double && primitive != long_double_int && primitive != complex64 &&
         primitive != complex128 && primitive != complex_long_double;
}

class Sharp final : public Offload {
 public:
  explicit Sharp(Settings& settings) : Offload{settings}, trees_{settings} {}

  Traits traits() const override {
    return {.uses_switches = true,
            .has_state = true,
            .stages = {Stage::creation, Stage::init, Stage::post, Stage::mid_flight}};
  }
  std::string_view refusal(const Facts& facts, const CallContext& context) const override {
    return trees_.refusal(facts, context);
  }

 private:
  Task carry_out(const Attempt& attempt, std::string_view& how) const override {
    return trees_.carry_out(attempt, how);
  }

  SharpTrees trees_;
};

const ComponentRegistration<Sharp> sharp_registration{"sharp", {"", "streaming=no,resilient=yes"}};

}  // namespace

Bytes total_size(const Facts& facts) {
  return has_one_vector(facts.collective) ? facts.size : facts.size * facts.ranks;
}

bool SharpTrees::streams(const Facts& facts, const CallContext& context) const {
  const auto grant = may_stream_ ? find_sharp_grant(context) : std::nullopt;
  return grant && grant->streaming_from && total_size(facts) >= *grant->streaming_from;
}

std::string_view SharpTrees::refusal(const Facts& facts, const CallContext& context) const {
  const auto grant = find_sharp_grant(context);
  if (!grant) return "the platform has no switches that reduce";
  if (facts.communicator == CommunicatorKind::inter) return "it serves no inter-communicator";
  if (!is_offered_by_sharp(facts.collective)) return "it does not offer this collective";
  if (context.aggregators->tree_of(facts.group) == nullptr) return "this subgroup has no tree";
  if (facts.nodes().node_count() == 1) return "all ranks are on one node";

  if (!grant->has_group) return "the job's quota of groups is used up";
  if (is_reduction(facts.collective)) {
    if (!context.primitive || !fits_switch(*context.primitive)) {
      return "the switches cannot reduce this datatype";
    }
    if (!context.op || context.op == PredefinedOp::prod) return "the switches do not have this op";
  }
  if (streams(facts, context))
    return grant->has_streaming_lock ? "" : "another group holds the streaming lock";
  return needs_streaming(facts.collective) ? "it offers this only by streaming" : "";
}

Task SharpTrees::carry_out(const Attempt& attempt, std::string_view& how) const {
  const CallContext& context = attempt.comm.endpoint().context();
  const platform::SharpGrant model = find_sharp_grant(context).value();
  Pace pace{model.payload, model.window,      model.operation_time,
            std::nullopt,  model.switch_time, model.fold_rate};
  how = "low-latency tree";
  if (streams(attempt.facts, context)) {
    how = "streaming tree";
    pace = streaming_pace(total_size(attempt.facts), model.streaming_rate, model.switch_time);
    attempt.comm.endpoint().spend(model.operation_time);
  }
  const SwitchCrossing crossing{pace, attempt.switch_meets(Stage::mid_flight)};
  co_await through_leaders(attempt.comm, attempt.call, crossing);
}

}  // namespace collsim::algorithms::offload
