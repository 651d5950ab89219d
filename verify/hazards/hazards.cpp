#include "collsim/verify/hazards/hazards.hpp"

#include <fmt/core.h>

#include "collsim/sim/executor/executor.hpp"

namespace collsim::verify {
namespace {

// A nested call holds frames, so endless ones must be stopped sooner than other steps.
constexpr Count steps_per_call = 16;

constexpr Bytes rank_memory{1280};
constexpr Bytes transfer_memory{256};

Access access_of(const sim::Message& message) {
  return message.direction == Direction::send ? Access::read : Access::write;
}

[[noreturn]] void throw_in_flight(const Slice& slice, Access access, const sim::Message& message,
                                  Location where) {
  const bool is_send = message.direction == Direction::send;
  throw Fault{FaultKind::touched_in_flight,
              fmt::format("{} is {} before the {} of {} {} rank {}, at {}, has been waited for",
                          to_string(slice), access == Access::read ? "read" : "written",
                          is_send ? "send" : "receive", to_string(message.slice),
                          is_send ? "to" : "from", message.peer, to_string(message.where)),
              where};
}

}  // namespace

void Hazards::reset(const CollectiveSpec& spec, Budget& budget, const Heartbeat& heartbeat) {
  budget_ = &budget;
  budget.spend(rank_memory * spec.ranks());
  ranks_.resize(spec.ranks());
  footprints_.clear();
  heartbeat_ = &heartbeat;
  has_op_ = is_reduction(spec.collective);
  unit_ = has_op_ ? std::max(static_cast<std::int32_t>(spec.type.size().value), 1) : 1;
  step_limiter_.emplace(spec.selection, spec.ranks());
}

void Hazards::on_begin(EndpointId rank, const Call& /*call*/, const Plan& plan) {
  RankState& state = ranks_[rank];
  state.buffer_sizes.assign({plan.input.packed_size, plan.output.packed_size});
  state.sends = {};
  state.receives = {};
  step_limiter_->add_rank(plan.input.packed_size + plan.output.packed_size);
}

void Hazards::on_aggregator(EndpointId aggregator, const Plan& plan) {
  ranks_.emplace_back();
  on_begin(aggregator, {}, plan);
}

void Hazards::count_step(Location where, Count weight) {
  (*heartbeat_)(Turn::algorithm);
  step_limiter_->count_steps(weight, where);
  budget_->count_step();
}

void Hazards::touch(const Step& step, const Slice& slice, Access access) {
  if (slice.empty()) return;
  const RankState& state = ranks_[step.rank];
  const auto buffer = static_cast<std::size_t>(slice.buffer);
  check_bounds(slice, buffer < state.buffer_sizes.size() ? state.buffer_sizes[buffer] : Bytes{0},
               step.where);
  // An imported algorithm moves the elements of a reduction as bytes too.
  if (slice.unit != unit_ && slice.unit != 1) {
    throw Fault{FaultKind::misuse, "a slice is not made from those of the call", step.where};
  }
  const sim::Message* conflict = state.receives.overlapping(slice);
  if (access == Access::write) {
    check_writable(slice, step.where);
    if (conflict == nullptr) conflict = state.sends.overlapping(slice);
  }
  if (conflict != nullptr) throw_in_flight(slice, access, *conflict, step.where);
  if (step.branch_id != main_branch_id) footprints_.touch(step, slice, access);
}

void Hazards::on_post(EndpointId rank, sim::Message& message) {
  count_step(message.where);
  budget_->spend(transfer_memory);
  if (message.slice.empty()) return;
  touch({rank, message.branch_id, message.where}, message.slice, access_of(message));
  RankState& state = ranks_[rank];
  (message.direction == Direction::send ? state.sends : state.receives).add(message);
}

void Hazards::on_release(EndpointId rank, const sim::Message& message) {
  budget_->refund(transfer_memory);
  if (message.slice.empty()) return;
  RankState& state = ranks_[rank];
  (message.direction == Direction::send ? state.sends : state.receives).remove(message);
  // A branch that waits for another's transfer has touched its slice too.
  if (const BranchId branch_id = message.owner->current_stack().branch_id;
      branch_id != message.branch_id && branch_id != main_branch_id) {
    footprints_.touch({rank, branch_id, message.where}, message.slice, access_of(message));
  }
}

void Hazards::on_reduce(const Step& step, const Slice& left, const Slice& right,
                        const Slice& result) {
  count_step(step.where);
  if (!has_op_) throw Fault{FaultKind::misuse, "this collective has no op", step.where};
  if (left.unit != unit_ || right.unit != unit_ || result.unit != unit_) {
    throw Fault{FaultKind::misuse, "an operand is not made from the slices of the call",
                step.where};
  }
  touch(step, result, Access::write);
  for (const Slice& operand : {left, right}) {
    if (operand == result) continue;
    touch(step, operand, Access::read);
    if (!operand.overlaps(result)) continue;
    throw Fault{FaultKind::overlapping_operands,
                fmt::format("{} is reduced into {}, which overlaps it in part", to_string(operand),
                            to_string(result)),
                step.where};
  }
}

void Hazards::on_copy(const Step& step, const Slice& from, const Slice& to) {
  count_step(step.where);
  if (from.unit != to.unit) {
    throw Fault{FaultKind::misuse, "a slice is not made from those of the call", step.where};
  }
  if (from.buffer != BufferId::zeros) touch(step, from, Access::read);
  touch(step, to, Access::write);
}

void Hazards::on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes size) {
  count_step({});
  ranks_[rank].buffer_sizes.push_back(size);
}

void Hazards::on_decision(const Step& step, const Decision& /*decision*/) {
  try {
    count_step(step.where, steps_per_call);
  } catch (const Fault& fault) {
    throw Fault{fault.kind(),
                fmt::format("{}, in nested calls; does it fall back to itself?", fault.what())};
  }
}

void Hazards::on_join(EndpointId rank, BranchId parent, int branches) {
  footprints_.join(rank, parent, branches);
}

}  // namespace collsim::verify
