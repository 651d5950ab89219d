#include "collsim/algorithms/nccl/declines.hpp"

#include <algorithm>
#include <array>

#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/core/chain/aggregation_endpoints.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/core/op/op.hpp"
#include "collsim/core/registry/decision.hpp"
#include "collsim/platform/sharp_grant/sharp_grant.hpp"

namespace collsim::algorithms::nccl {
namespace {

/// The aggregators of a kernel exist only for the simulator's own call.
std::string_view find_aggregator_refusal(const Comm& comm) {
  const CallContext& context = comm.endpoint().context();
  if (context.aggregators == nullptr || context.chain != nullptr)
    return "it has switches only under the sim backend, and outside of chains";
  return comm.nodes().is_uniform() ? "" : "the nodes hold unequal numbers of ranks";
}

}  // namespace

bool can_reduce_in_network(std::optional<Primitive> primitive, std::optional<PredefinedOp> op) {
  using enum Primitive;
  constexpr std::array primitives{int32,   uint32,   int64,   uint64,
                                  float16, bfloat16, float32, float64};
  return std::ranges::contains(primitives, primitive) &&
         (op == PredefinedOp::sum || op == PredefinedOp::min || op == PredefinedOp::max);
}

bool can_reduce_in_nvswitch(std::optional<Primitive> primitive, std::optional<PredefinedOp> op) {
  const bool has_only_sum = primitive == Primitive::float32 || primitive == Primitive::float64;
  return has_only_sum ? op == PredefinedOp::sum : can_reduce_in_network(primitive, op);
}

std::string_view find_network_refusal(const Comm& comm) {
  if (const std::string_view reason = find_aggregator_refusal(comm); !reason.empty()) return reason;
  if (comm.nodes().node_count() == 1) return "all ranks are on one node";
  const CallContext& context = comm.endpoint().context();
  const auto grant =
      context.aggregators->tree_of(comm.nodes().across_nodes(0)) != nullptr
          ? platform::decode_sharp_grant(context.aggregators->switch_tree().capabilities)
          : std::nullopt;
  if (!grant) return "the network has no switches that reduce";
  if (!grant->streaming_from) return "the network's switches cannot stream";
  if (!grant->has_group) return "the job's quota of groups is used up";
  return can_reduce_in_network(context.primitive, context.op)
             ? ""
             : "the network's switches do not have this op on this datatype";
}

std::string_view try_launching_nvls(const Comm& comm, Collective collective) {
  if (const std::string_view reason = find_aggregator_refusal(comm); !reason.empty()) return reason;
  if (comm.nodes().size_of(0) <= 2) return "it needs more than two GPUs in a node";
  const CallContext& context = comm.endpoint().context();
  if (is_reduction(collective) && !can_reduce_in_nvswitch(context.primitive, context.op))
    return "the NVSwitch does not have this op on this datatype";
  return comm.endpoint().launch_kernel({GpuProtocol::nvls})
             ? ""
             : "the platform has no NVSwitch that reduces";
}

Task fall_back_to_ring(const Comm& comm, const Invocation& call, std::string_view algorithm,
                       std::string_view reason) {
  const Selection ring{find_algorithm(call.collective, CommunicatorKind::intra, ring_names.back())};
  Decision decision{.membership = comm.membership(),
                    .collective = call.collective,
                    .depth = comm.depth(),
                    .kind = Decision::Kind::declined,
                    .component = algorithm,
                    .note = reason};
  comm.endpoint().on_decision(decision);
  decision.kind = Decision::Kind::served;
  decision.component = ring.name();
  decision.note = {};
  comm.endpoint().on_decision(decision);
  return run(ring, comm, call);
}

}  // namespace collsim::algorithms::nccl
