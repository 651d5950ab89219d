// FCA: collectives on the hosts' CPUs, within each node and then over a tree of the nodes' leaders.
// Version 3 spreads results by multicast in the switches.
// Cost: about 2 * (log2(ranks per node) + log_radix(nodes)) * (latency + n / bandwidth).

#include <string>

#include <fmt/core.h>

#include "collsim/algorithms/offload/offload.hpp"
#include "collsim/algorithms/offload/switch_crossing.hpp"
#include "collsim/core/chain/aggregation_endpoints.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/core/op/op.hpp"
#include "collsim/support/error.hpp"

namespace collsim::algorithms::offload {
namespace {

Selection intra(Collective collective, std::string_view text) {
  return parse_selection(collective, CommunicatorKind::intra, text);
}

class LeaderTree final : public Crossing {
 public:
  LeaderTree(int radix, bool multicasts)
      : reduce_{intra(Collective::reduce, fmt::format("knomial(radix={})", radix))},
        bcast_{intra(Collective::bcast, fmt::format("knomial(radix={})", radix))},
        multicasts_{multicasts} {}

  bool may_multicast() const { return multicasts_; }
  bool multicasts(const Comm& comm) const {
    const AggregationEndpoints* aggregators = comm.endpoint().context().aggregators;
    return multicasts_ && aggregators != nullptr &&
           aggregators->tree_of(comm.membership().local) != nullptr;
  }

  Task cross(Comm comm, InterNodePayload payload) const override {
    const Comm leaders = comm.across_nodes();
    const Slice output = payload.output.whole();
    if (payload.input.empty()) {
      co_await run(barrier_, leaders, {Collective::barrier, Barrier{}});
      co_return;
    }
    const Rank top = std::max({payload.source, payload.sink, 0});
    const Rank root = comm.nodes().node_of(top);
    if (payload.source == InterNodePayload::everyone) {
      const Slice result = leaders.rank() == root ? output : output.first(0);
      co_await run(reduce_, leaders, {Collective::reduce, Reduce{payload.input, result, root}});
    }
    if (payload.sink != InterNodePayload::everyone) co_return;
    if (multicasts(comm)) {
      const SwitchCrossing switches{streaming_pace(output.bytes(), std::nullopt, {}), false};
      co_await switches.cross(comm, {output, payload.output, top});
    } else {
      co_await run(bcast_, leaders, {Collective::bcast, Bcast{output, root}});
    }
  }

 private:
  Selection barrier_ = intra(Collective::barrier, "tree");
  Selection reduce_;
  Selection bcast_;
  bool multicasts_;
};

bool is_offered_by_fca(Collective collective) {
  using enum Collective;
  return collective == barrier || collective == bcast || collective == reduce ||
         collective == allreduce || collective == allgather || collective == allgatherv;
}

bool is_translatable(Primitive primitive) {
  using enum Primitive;
  return (primitive >= int8 && primitive <= uint64) || primitive == float32 ||
         primitive == float64 || (primitive >= short_int && primitive <= double_int);
}

bool reads_version_three(Settings& settings) {
  constexpr auto versions = std::to_array<std::string_view>({"2", "3"});
  return settings.choice("version", versions) == 1;
}

class Fca final : public Offload {
 public:
  explicit Fca(Settings& settings)
      : Offload{settings},
        min_ranks_{settings.number("min_ranks", 64)},
        too_few_ranks_{fmt::format("it is set up only for {} ranks or more", min_ranks_)},
        payload_limit_{settings.size("payload_limit", kibibytes(4))},
        tree_{settings.number("radix", 4, 2), reads_version_three(settings)} {}

  Traits traits() const override {
    return {.uses_switches = tree_.may_multicast(),
            .has_state = true,
            .stages = {Stage::creation, Stage::init, Stage::post, Stage::mid_flight, Stage::use_mpi,
                       Stage::error}};
  }

  std::string_view refusal(const Facts& facts, const CallContext& context) const override {
    if (facts.communicator == CommunicatorKind::inter) return "it serves no inter-communicator";
    if (facts.ranks < min_ranks_) return too_few_ranks_;
    if (facts.nodes().node_count() == 1) return "all ranks are on one node";
    if (!is_offered_by_fca(facts.collective)) return "it does not offer this collective";
    if (context.mode != Mode::blocking) return "it has only blocking forms";
    if (context.is_finalizing && facts.collective == Collective::barrier) {
      return "finalize has begun";
    }
    const bool reduces = is_reduction(facts.collective);
    if (reduces && !(context.primitive && is_translatable(*context.primitive))) {
      return "it cannot translate the datatype";
    }
    if ((reduces || facts.collective == Collective::bcast) && facts.size > payload_limit_) {
      return "the payload is above its limit";
    }
    return reduces && !context.op ? "it cannot translate the op" : "";
  }

 private:
  Task carry_out(const Attempt& attempt, std::string_view& how) const override {
    const Comm comm = attempt.comm;
    how = tree_.multicasts(comm) ? "host tree and multicast" : "host tree";
    const auto* allgather = std::get_if<Allgather>(&attempt.call.arguments);
    if (allgather == nullptr) {
      co_await through_leaders(comm, attempt.call, tree_);
      co_return;
    }
    const bool is_plain = attempt.call.collective == Collective::allgather;
    const Selection& gather = is_plain ? gather_ : gatherv_;
    const Blocks output = comm.rank() == 0 ? allgather->output : Blocks{};
    co_await run(gather, comm, {gather.algorithm->collective, Gather{allgather->input, output}});
    co_await through_leaders(comm, {Collective::bcast, Bcast{allgather->output.whole()}}, tree_);
  }

  int min_ranks_;
  std::string too_few_ranks_;
  Bytes payload_limit_;
  LeaderTree tree_;
  Selection gather_ = intra(Collective::gather, "binomial");
  Selection gatherv_ = intra(Collective::gatherv, "linear");
};

const ComponentRegistration<Fca> fca_registration{
    "fca", {"min_ranks=2,payload_limit=64,radix=2", "min_ranks=2,version=3", ""}};

}  // namespace
}  // namespace collsim::algorithms::offload
