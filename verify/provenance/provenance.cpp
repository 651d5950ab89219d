#include "collsim/verify/provenance/provenance.hpp"

#include <fmt/core.h>

#include "collsim/verify/provenance/comparison.hpp"
#include "collsim/verify/provenance/explanation.hpp"

namespace collsim::verify {
namespace {

bool op_commutes(const CollectiveSpec& spec) {
  return is_reduction(spec.collective) && spec.op.is_commutative();
}

Count start_of(const Slice& slice) { return slice.offset * slice.unit; }

}  // namespace

Provenance::Provenance(Definition& definition, Budget& budget)
    : definition_{definition},
      arena_{budget},
      terms_{definition.spec().ranks(), op_commutes(definition.spec()), &arena_},
      ropes_{&arena_},
      ranks_{&arena_} {
  ranks_.reserve(definition.spec().ranks());
}

void Provenance::add_buffer(EndpointId rank) {
  std::pmr::polymorphic_allocator<> allocator{&arena_};
  ranks_[rank].buffers.push_back(allocator.new_object<ContentMap>(&arena_));
}

ContentMap& Provenance::map_of(EndpointId rank, const Slice& slice) {
  return *ranks_[rank].buffers[static_cast<std::size_t>(slice.buffer)];
}

void Provenance::on_begin(EndpointId rank, const Call& /*call*/, const Plan& plan) {
  ranks_.push_back({std::pmr::vector<ContentMap*>{&arena_}, plan.contribution, plan.result});
  ranks_.back().buffers.reserve(4);
  add_buffer(rank);
  add_buffer(rank);
  if (plan.contribution.empty()) return;
  write(rank, plan.contribution,
        {.length = plan.contribution.bytes().value, .id = static_cast<TermId>(rank)}, {});
}

void Provenance::on_aggregator(EndpointId aggregator, const Plan& plan) {
  on_begin(aggregator, {}, plan);
}

void Provenance::on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes /*size*/) {
  add_buffer(rank);
}

void Provenance::collect(EndpointId rank, const Slice& slice, Location where) {
  pieces_.clear();
  if (slice.empty()) return;
  map_of(rank, slice)
      .read(
          start_of(slice), slice.bytes().value,
          [&](const Content& piece) { pieces_.push_back(ropes_.narrowed(piece)); },
          [&](Count length) {
            pieces_.push_back({.length = length, .id = terms_.unwritten(where)});
          });
}

Content Provenance::read(EndpointId rank, const Slice& slice, Location where) {
  if (const auto one = map_of(rank, slice).read_one(start_of(slice), slice.bytes().value)) {
    return one->is_rope ? ropes_.narrowed(*one) : *one;
  }
  collect(rank, slice, where);
  if (pieces_.size() == 1) return pieces_[0];
  const Content whole = ropes_.concatenate(pieces_);
  // Kept as one piece, so that reading it again costs nothing.
  map_of(rank, slice).write(start_of(slice), whole);
  return whole;
}

void Provenance::write(EndpointId rank, const Slice& slice, Content content, Location where) {
  content.where = where;
  map_of(rank, slice).write(start_of(slice), content);
}

void Provenance::on_deliver(const sim::Message& send, const sim::Message& receive) {
  if (send.slice.empty()) return;
  const Content content = read(receive.peer, send.slice, send.where);
  if (terms_.has_read_unwritten() && !leak_) look_for_leak(receive.peer, send, content);
  write(send.peer, receive.slice, content, receive.where);
}

void Provenance::look_for_leak(EndpointId sender, const sim::Message& send,
                               const Content& content) {
  ropes_.flatten(content, pieces_);
  const auto is_unwritten = [&](const Content& piece) { return terms_[piece.id].has_unwritten; };
  if (std::ranges::none_of(pieces_, is_unwritten)) return;
  leak_ = {.kind = FaultKind::leaked_memory,
           .message = fmt::format("{} is sent to rank {}, and holds memory that was never written; "
                                  "send less, or fill padding with comm.clear",
                                  to_string(send.slice), send.peer),
           .rank = sender,
           .source = to_string(send.where)};
}

void Provenance::on_copy(const Step& step, const Slice& from, const Slice& to) {
  const Content content = from.buffer == BufferId::zeros ? Content{.length = to.bytes().value,
                                                                   .id = terms_.padding(step.where)}
                                                         : read(step.rank, from, step.where);
  write(step.rank, to, content, step.where);
}

void Provenance::on_reduce(const Step& step, const Slice& left, const Slice& right,
                           const Slice& result) {
  const auto combined = [&](const Content& a, const Content& b) {
    const Value value = terms_.combine(a.value(), b.value(), step.where);
    return Content{
        .length = std::min(a.length, b.length), .offset = value.offset, .id = value.term};
  };
  const Content first = read(step.rank, left, step.where);
  const Content second = read(step.rank, right, step.where);
  if (!first.is_rope && !second.is_rope) {
    write(step.rank, result, combined(first, second), step.where);
    return;
  }
  ropes_.flatten(first, lefts_);
  ropes_.flatten(second, rights_);
  pieces_.clear();
  for (auto a = lefts_.begin(), b = rights_.begin(); a != lefts_.end();) {
    const Count length = pieces_.emplace_back(combined(*a, *b)).length;
    for (auto* operand : {&a, &b}) {
      **operand = (*operand)->part(length, (*operand)->length - length);
      if ((*operand)->length == 0) ++*operand;
    }
  }
  write(step.rank, result, ropes_.concatenate(pieces_), step.where);
}

std::optional<Failure> Provenance::conclude() {
  const CollectiveSpec& spec = definition_.spec();
  Comparison comparison{terms_, ropes_};
  std::uint64_t previous_trees = 0;
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    const RankState& state = ranks_[rank];
    const bool shares_result = rank > 0 && definition_.share_result(rank - 1, rank);
    if (state.result.bytes() != definition_.result_size(rank) ||
        state.contribution.bytes() != definition_.contribution_size(rank)) {
      return Failure{FaultKind::size_mismatch, "the call's buffers are not of the defined size",
                     rank};
    }

    // With no result, as at the root of a bcast, the contribution must still be where it was.
    const bool keeps_input = state.result.empty() && !is_reduce_scatter(spec.collective);
    const ResultSegment own{rank, 1, 0, state.contribution.bytes().value};
    if (!shares_result || keeps_input) {
      comparison.expect(keeps_input ? std::span{&own, 1} : definition_.result_of(rank));
    }
    collect(rank, keeps_input ? state.contribution : state.result, {});
    if (const auto difference = comparison.compare(pieces_)) {
      Failure failure = explain(*difference, terms_, spec);
      failure.rank = rank;
      if (keeps_input) failure.kind = FaultKind::input_modified;
      return failure;
    }

    const bool trees_differ =
        std::exchange(previous_trees, comparison.trees()) != comparison.trees();
    if (shares_result && !keeps_input && trees_differ && spec.promises_same_bits()) {
      ropes_.flatten(read(rank - 1, ranks_[rank - 1].result, {}), lefts_);
      ropes_.flatten(read(rank, state.result, {}), rights_);
      return explain_other_tree(rank, lefts_, rights_, terms_, spec);
    }
  }
  return leak_;
}

}  // namespace collsim::verify
