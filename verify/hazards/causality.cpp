#include "collsim/verify/hazards/causality.hpp"

#include <fmt/core.h>

#include "collsim/sim/executor/executor.hpp"

namespace collsim::verify {

Causality::Causality(const CollectiveSpec& spec)
    : spec_{spec}, heard_(spec.ranks()), last_step_(spec.ranks()) {
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) heard_[rank].add({rank, rank + 1});
}

void Causality::on_aggregator(EndpointId /*aggregator*/, const Plan& /*plan*/) {
  heard_.emplace_back();
  last_step_.emplace_back();
}

RangeSet& Causality::heard_by(EndpointId rank, int branch_id) {
  return branch_id == main_branch_id ? heard_[rank] : heard_in_branch_[{rank, branch_id}];
}

void Causality::on_post(EndpointId rank, sim::Message& message) {
  if (spare_notes_.empty()) {
    spare_notes_.push_back(static_cast<std::uint32_t>(carried_.size()));
    carried_.emplace_back();
  }
  message.note = spare_notes_.back();
  spare_notes_.pop_back();
  if (message.direction == Direction::send)
    carried_[message.note] = heard_by(rank, message.branch_id);
  last_step_[rank] = message.where;
}

void Causality::on_deliver(const sim::Message& send, const sim::Message& receive) {
  std::swap(carried_[receive.note], carried_[send.note]);
}

void Causality::on_release(EndpointId rank, const sim::Message& message) {
  if (message.direction == Direction::receive) {
    heard_by(rank, message.owner->current_stack().branch_id).add(carried_[message.note]);
  }
  spare_notes_.push_back(message.note);
}

void Causality::on_fork(EndpointId rank, BranchId parent, int branches) {
  for (int branch = 0; branch < branches; ++branch) {
    heard_by(rank, make_branch_id(parent, branch)) = heard_by(rank, parent);
  }
}

void Causality::on_join(EndpointId rank, BranchId parent, int branches) {
  for (int branch = 0; branch < branches; ++branch) {
    heard_by(rank, parent).add(heard_by(rank, make_branch_id(parent, branch)));
  }
}

std::optional<Failure> Causality::conclude() {
  for (EndpointId rank = 0; rank < spec_.ranks(); ++rank) {
    const Group peers = spec_.membership_of(rank).remote;
    const Count unheard = heard_[rank].first_missing(peers.first);
    if (unheard >= peers.first + peers.size) continue;
    return Failure{
        .kind = FaultKind::early_exit,
        .message = fmt::format("it can leave the barrier before rank {} has entered", unheard),
        .rank = rank,
        .source = to_string(last_step_[rank])};
  }
  return std::nullopt;
}

}  // namespace collsim::verify
