// UCC: transports compete by score, and the best that supports a call serves it. `sharp` reduces in
// the switches; `ucp` runs host algorithms. A context and a team are created on first use.

#include <map>

#include <fmt/core.h>

#include "collsim/algorithms/offload/offload.hpp"
#include "collsim/algorithms/offload/sharp.hpp"
#include "collsim/algorithms/offload/ucp_rules.hpp"
#include "collsim/core/chain/agreement.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/core/op/op.hpp"

namespace collsim::algorithms::offload {
namespace {

constexpr std::string_view sharp_name = "sharp";
constexpr std::string_view ucp_name = "ucp";

class Ucp {
 public:
  struct Choice {
    Selection selection;
    std::string how;
  };

  Ucp() {
    for (const Collective collective : all_collectives()) {
      for (const Algorithm* algorithm : algorithms_for(collective, CommunicatorKind::intra)) {
        const std::string_view name = algorithm->peers.ucc;
        if (name.empty()) continue;
        choices_.try_emplace({collective, name},
                             Choice{Selection{*algorithm}, fmt::format("ucp, {}", name)});
      }
    }
  }

  /// Null if it does not support the call.
  const Choice* choice_for(const Facts& facts) const {
    const Bytes size = total_size(facts);
    const std::string_view name = ucp_default(facts.collective, facts.ranks, size);
    if (name.empty()) return nullptr;
    if (facts.collective == Collective::alltoall && name == "pairwise" &&
        !ucp_paces_alltoall(facts.ranks, size))
      return &unpaced_alltoall_;
    const Choice& choice = choices_.at({facts.collective, name});
    return choice.selection.algorithm->unmet_precondition(facts) == nullptr ? &choice : nullptr;
  }

 private:
  std::map<std::pair<Collective, std::string_view>, Choice> choices_;
  Choice unpaced_alltoall_{
      Selection{find_algorithm(Collective::alltoall, CommunicatorKind::intra, "linear")},
      "ucp, pairwise, all at once"};
};

bool can_map(Primitive primitive) {
  return primitive != Primitive::boolean && primitive < Primitive::short_int;
}

class Ucc final : public Offload {
 public:
  explicit Ucc(Settings& settings)
      : Offload{settings},
        costs_{settings.time("context_time", Seconds{1e-3}),
               settings.time("team_time", Seconds{100e-6})},
        sharp_score_{settings.number("sharp_score", 30)},
        ucp_score_{settings.number("ucp_score", 10)},
        has_hierarchy_{settings.flag("hierarchy", false)},
        packs_{settings.flag("pack", false)},
        sharp_{settings} {}

  Traits traits() const override {
    return {
        .uses_switches = sharp_score_ > 0,
        .has_state = true,
        .stages = {Stage::context, Stage::creation, Stage::init, Stage::post, Stage::mid_flight},
        .transports = {sharp_name, ucp_name}};
  }

  std::string_view refusal(const Facts& facts, const CallContext& context) const override {
    if (facts.communicator == CommunicatorKind::inter) return "it serves no inter-communicator";
    if (is_reduction(facts.collective)) {
      if (!context.primitive || !can_map(*context.primitive)) return "it cannot map the datatype";
      if (!context.op) return "it cannot map the op";
    }
    const bool is_supported = ucp_choice(facts) != nullptr || sharp_refusal(facts, context).empty();
    return is_supported ? "" : "none of its transports supports the call";
  }

 private:
  std::optional<SetUpCosts> set_up_costs() const override { return costs_; }

  // In a reduction all ranks have one datatype, so `refusal` has settled it.
  bool needs_predefined_types(const Facts& facts) const override {
    return !packs_ && !is_reduction(facts.collective) && facts.collective != Collective::barrier;
  }

  const Ucp::Choice* ucp_choice(const Facts& facts) const {
    return ucp_score_ > 0 ? ucp_.choice_for(facts) : nullptr;
  }

  std::string_view sharp_refusal(const Facts& facts, const CallContext& context) const {
    using enum Collective;
    if (sharp_score_ == 0) return "its score is zero";
    if (const auto reason = sharp_.refusal(facts, context); !reason.empty()) return reason;
    if (facts.collective == reduce || facts.collective == reduce_scatter) {
      return "it does not offer this collective";
    }
    if (!has_hierarchy_ && facts.nodes().node_count() < facts.ranks) {
      return "it needs one rank per node, or the setting hierarchy";
    }
    return {};
  }

  std::string_view get_sharp_refusal(const Attempt& attempt) const {
    return sharp_refusal(attempt.facts, attempt.comm.endpoint().context());
  }

  // A transport that cannot be created or initialised leaves the call to the next by score.
  Task select_transport(Attempt& attempt, bool& is_ready) const override {
    for (int position = 0; position < 2; ++position) {
      const bool is_sharp = (position == 0) == (sharp_score_ >= ucp_score_);
      if (is_sharp ? !get_sharp_refusal(attempt).empty() : ucp_choice(attempt.facts) == nullptr)
        continue;
      attempt.select_transport(is_sharp ? sharp_name : ucp_name);
      Count has_failed = attempt.transport_meets(Stage::context) ||
                                 attempt.transport_meets(Stage::creation) ||
                                 attempt.transport_meets(Stage::init)
                             ? 1
                             : 0;
      if (attempt.may_transport_fail()) co_await agree_on_largest(attempt.comm, has_failed);
      if (has_failed == 0) co_return;
      attempt.note_decline(is_sharp ? "ucc/sharp" : "ucc/ucp", describe_failure(Stage::init));
    }
    is_ready = false;
  }

  Task carry_out(const Attempt& attempt, std::string_view& how) const override {
    if (attempt.get_transport() == ucp_name) {
      const std::string_view reason = get_sharp_refusal(attempt);
      if (sharp_score_ >= ucp_score_ && !reason.empty()) attempt.note_decline("ucc/sharp", reason);
      const Ucp::Choice* ucp = ucp_choice(attempt.facts);
      how = ucp->how;
      co_await run(ucp->selection, attempt.comm, attempt.call);
      co_return;
    }
    co_await sharp_.carry_out(attempt, how);
    how = sharp_.streams(attempt.facts, attempt.comm.endpoint().context())
              ? "sharp, streaming tree"
              : "sharp, low-latency tree";
  }

  SetUpCosts costs_;
  int sharp_score_;
  int ucp_score_;
  bool has_hierarchy_;
  bool packs_;
  SharpTrees sharp_;
  Ucp ucp_;
};

const ComponentRegistration<Ucc> ucc_registration{
    "ucc", {"", "hierarchy=yes,pack=yes,ucp_score=0", "sharp_score=0"}};

}  // namespace
}  // namespace collsim::algorithms::offload
