#include "collsim/mpi/dropin/observation.hpp"

#include <fmt/core.h>

#include "collsim/core/topology/text.hpp"

namespace collsim::dropin {
namespace {

void add_declines(CallKind& call, const std::vector<Decline>& declined) {
  for (const Decline& decline : declined) {
    call.declined.emplace_back(decline.component,
                               decline.nested_in.empty()
                                   ? decline.reason
                                   : fmt::format("in {}: {}", decline.nested_in, decline.reason));
  }
}

int count_nonempty_blocks(const Blocks& blocks) {
  int count = 0;
  for (int index = 0; index < blocks.count(); ++index) count += blocks[index].empty() ? 0 : 1;
  return count;
}

}  // namespace

Observation::Observation(Shadow& shadow, const CallReader& reader, Mode mode, Report* report)
    : shadow_{shadow},
      mode_{mode},
      report_{report},
      buffers_{reader.buffers()},
      plan_{plan_call(reader.call(), shadow.membership(), cuts_)},
      kind_{compute_kind()} {}

void Observation::begin() {
  tally_.log = {};
  if (check_tag_) check_.emplace(shadow_, plan_, buffers_, *check_tag_);
}

CallKind Observation::compute_kind() const {
  const Membership& membership = shadow_.membership();
  const Collective collective = plan_.invocation.collective;
  CallKind call{collective, mode_, membership.local.size,
                membership.is_inter() ? membership.remote.size : 0};
  call.size = facts_of(plan_.invocation, membership, shadow_.context_of(plan_, mode_)).size.value;
  // Where no rank knows all the blocks, this rank's stand for them.
  if (call.size == 0 && has_counts(collective)) {
    int block_count = is_alltoall(collective) ? membership.remote.size : 1;
    if (const auto* alltoall = std::get_if<NeighborAlltoall>(&plan_.invocation.arguments))
      block_count = count_nonempty_blocks(alltoall->input);
    const Slice own = collective == Collective::scatterv ? plan_.result : plan_.contribution;
    call.size = own.bytes().value / std::max(block_count, 1);
  }
  if (report_ != nullptr && is_neighborhood(collective))
    call.topology = to_string(*shadow_.get_topology());
  if (plan_.op.predefined()) {
    call.datatype = to_string(plan_.reduced_type);
    call.op = plan_.op.name();
  }
  return call;
}

void Observation::report_native(const Chain* chain) const {
  CallKind call = kind_;
  call.served_by = native_name;
  const CallContext context = shadow_.context_of(plan_, mode_);
  if (chain != nullptr)
    add_declines(call, chain->outright_declines(
                           facts_of(plan_.invocation, shadow_.membership(), context), context));
  report_->add(call);
}

void Observation::conclude() {
  if (const std::optional<std::string> wrong = check_ ? check_->judge() : std::nullopt) {
    throw Fault{FaultKind::wrong_data, *wrong};
  }
  if (report_ == nullptr) return;
  const DispatchResult dispatch_result = tally_.log.get_result();
  CallKind call = kind_;
  call.served_by = dispatch_result.served_by;
  call.is_checked = check_ && check_->can_judge() && call.collective != Collective::barrier;
  add_declines(call, dispatch_result.declined);
  report_->add(call);
}

}  // namespace collsim::dropin
