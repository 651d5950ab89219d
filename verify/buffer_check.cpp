#include "collsim/verify/buffer_check.hpp"

#include <algorithm>
#include <cstring>

#include "collsim/verify/budget.hpp"

namespace collsim::verify {

void BufferCheck::reset(Definition& definition, std::uint64_t seed, Bytes scratch_budget) {
  const auto ranks = static_cast<std::size_t>(definition.spec().ranks());
  if (ranks_.size() < ranks) ranks_.resize(ranks);
  digests_.resize(ranks);
  maps_.trim();
  reference_.emplace(definition, seed);
  is_restart_ = false;
  scratch_budget_ = scratch_budget;
  scratch_used_ = {};
}

void BufferCheck::restart(std::uint64_t seed) {
  Definition& definition = reference_->definition();
  reference_.emplace(definition, seed);
  is_restart_ = true;
  scratch_used_ = {};
}

void BufferCheck::on_begin(EndpointId rank, const Call& call, const Plan& plan) {
  RankState& state = ranks_[rank];
  if (!is_restart_) {
    state.plan = plan;
    state.buffers.lay_out(call, rank, reference_->definition(), maps_);
    state.memory.bind(state.plan, state.buffers.addresses());
  }
  state.buffers.fill(*reference_);
  state.memory.begin();
}

void BufferCheck::on_aggregator(EndpointId aggregator, const Plan& plan) {
  RankState& state = aggregator < std::ssize(ranks_) ? ranks_[aggregator] : ranks_.emplace_back();
  state.plan = plan;
  state.memory.bind(state.plan, {});
  state.memory.begin();
}

void BufferCheck::on_deliver(const sim::Message& send, const sim::Message& receive) {
  const auto from = ranks_[receive.peer].memory.read(send.slice, send.where);
  const auto to = ranks_[send.peer].memory.write(receive.slice, receive.where);
  if (!to.empty()) std::memmove(to.data(), from.data(), to.size());
}

void BufferCheck::on_reduce(const Step& step, const Slice& left, const Slice& right,
                            const Slice& result) {
  ranks_[step.rank].memory.reduce(left, right, result, step.where);
}

void BufferCheck::on_copy(const Step& step, const Slice& from, const Slice& to) {
  ranks_[step.rank].memory.copy(from, to, step.where);
}

void BufferCheck::on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes size) {
  if (size > scratch_budget_ - scratch_used_) throw OverBudget{};
  scratch_used_ += size;
  Memory& memory = ranks_[rank].memory;
  // Left as it is, scratch could still hold the right answer from the case before.
  constexpr std::byte poison{0xdb};
  std::ranges::fill(memory.write({memory.allocate(size), 1, 0, size.value}, {}), poison);
}

std::optional<Failure> BufferCheck::conclude() {
  for (std::size_t rank = 0; rank < digests_.size(); ++rank) {
    RankState& state = ranks_[rank];
    state.memory.finish();
    if (auto failure = state.buffers.check(*reference_)) return failure;
    digests_[rank] = state.buffers.digest();
  }
  return compare_bits(reference_->definition(), digests_);
}

}  // namespace collsim::verify
