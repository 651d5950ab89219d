#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/plan.hpp"
#include "collsim/core/call/step_limiter.hpp"
#include "collsim/core/chain/aggregation_endpoints.hpp"
#include "collsim/core/chain/component_init_state.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim {

/// Each rank's arguments in a spec, which must be valid and outlive this. It owns what calls
/// and plans point to. Arguments that MPI ignores hold a negative count and a null type.
class RankCalls {
 public:
  explicit RankCalls(const CollectiveSpec& spec, Mode mode = Mode::blocking);
  RankCalls(const RankCalls&) = delete;
  RankCalls& operator=(const RankCalls&) = delete;

  const CollectiveSpec& spec() const { return spec_; }
  const CallContext& context() const { return context_; }
  /// The ranks, and after them the aggregators.
  int endpoints() const { return aggregators_ ? aggregators_->endpoints() : spec_.ranks(); }
  /// One for each rank if the chain has state, and otherwise none.
  std::span<ComponentInitState> init_states() { return init_states_; }

  Call call_of(EndpointId rank);
  Plan plan_of(EndpointId rank) { return plan_of(rank, call_of(rank)); }
  Plan plan_of(EndpointId rank, const Call& call);

  /// An aggregator has the op, and no buffers but scratch.
  Plan aggregator_plan() const;

  Facts facts();
  /// Why the spec's algorithm cannot serve it, if it cannot.
  std::optional<std::string> refusal();

 private:
  struct Lists {
    std::vector<Count> counts;
    std::vector<Count> displacements;
    std::vector<Datatype> types;
  };

  const Datatype& type_of(int parity) const;
  Count in_units_of(const Datatype& type, Count count) const;
  Shape single(EndpointId rank, Direction side, EndpointId peer) const;
  Shape per_peer(EndpointId rank, Direction side, Group peers);
  /// `block_counts` are in elements of the spec's type.
  Lists make_lists(EndpointId rank, Direction side, std::span<const Count> block_counts) const;
  Shape make_listed_shape(EndpointId rank, Direction side, const Lists& lists) const;
  Shape make_neighbor_shape(EndpointId rank, Direction side);
  void describe_data(Call& call, EndpointId rank, const Membership& membership);

  const CollectiveSpec& spec_;
  VirtualTopology::Pointer topology_;
  NodeMap nodes_;
  std::optional<AggregationEndpoints> aggregators_;
  std::vector<ComponentInitState> init_states_;
  std::optional<StepLimiter> step_limiter_;
  CallContext context_;
  CutTable cuts_;
  std::map<std::tuple<EndpointId, Direction, EndpointId>, Lists> lists_;
};

}  // namespace collsim
