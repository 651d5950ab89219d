#include "collsim/verify/reference/rank_buffers.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

namespace collsim::verify {
namespace {

/// A shape in which the blocks of MPI_PROC_NULL are empty, so that they consist of guard bytes.
class NeighborShape {
 public:
  NeighborShape(Shape shape, std::span<const Rank> neighbors) : shape_{std::move(shape)} {
    const bool is_listed = !shape_.counts.empty();
    for (Count index = 0; index < std::ssize(neighbors); ++index) {
      const Count count = is_listed ? shape_.counts[index] : shape_.count;
      counts_.push_back(neighbors[index] == nobody ? 0 : count);
      displacements_.push_back(is_listed ? shape_.displacements[index] : index * count);
    }
  }

  Shape get_shape() const {
    return {shape_.count, shape_.type, counts_, displacements_, shape_.types};
  }

 private:
  Shape shape_;
  std::vector<Count> counts_;
  std::vector<Count> displacements_;
};

}  // namespace

void RankBuffers::lay_out(const Call& call, EndpointId rank, Definition& definition,
                          TypeMaps& maps) {
  const Collective collective = call.collective;
  rank_ = rank;
  digest_ = 0;
  contribution_size_ = definition.contribution_size(rank);
  result_size_ = definition.result_size(rank);
  const bool shares_buffer =
      collective == Collective::bcast || (call.in_place && !is_scatter(collective));
  in_place_offset_.reset();
  if (shares_buffer && contribution_size_ > Bytes{0}) {
    in_place_offset_ = definition.in_place_offset(rank);
  }

  // Guards differ between buffers, so that a hole copied into another one shows.
  const auto guard = [rank](int side) { return static_cast<std::byte>(0xa5 + 2 * rank + side); };
  if (const auto& neighborhood = definition.get_neighborhood()) {
    const NeighborShape sent{call.send, is_neighbor_alltoall(collective)
                                            ? neighborhood->list_destinations(rank)
                                            : std::vector<Rank>{}};
    const NeighborShape received{call.receive, neighborhood->list_sources(rank)};
    send_.lay_out(sent.get_shape(), contribution_size_, maps, guard(0));
    receive_.lay_out(received.get_shape(), result_size_, maps, guard(1));
    return;
  }
  const bool reduces = is_reduction(collective);
  const Shape in_a_row{.type = call.receive.type};
  send_.lay_out(reduces ? in_a_row : call.send, shares_buffer ? Bytes{0} : contribution_size_, maps,
                guard(0));
  receive_.lay_out(reduces ? in_a_row : call.receive,
                   std::max(result_size_, shares_buffer ? contribution_size_ : Bytes{0}), maps,
                   guard(1));
}

void RankBuffers::fill(const Reference& reference) {
  send_.wipe();
  receive_.wipe();
  contribution_.resize(contribution_size_.value);
  reference.contribution(rank_, contribution_);
  (in_place_offset_ ? receive_ : send_).put(in_place_offset_.value_or(Bytes{0}), contribution_);
}

std::optional<Failure> RankBuffers::check(Reference& reference) {
  // With no result, as at the root of a bcast, a receive buffer holds only the contribution.
  auto failure =
      result_size_ > Bytes{0} ? check_result(reference) : check_unchanged(receive_, reference);
  if (!failure) failure = check_unchanged(send_, reference);
  if (!failure) failure = check_guards();
  if (failure) failure->rank = rank_;
  return failure;
}

std::optional<Failure> RankBuffers::check_result(Reference& reference) {
  packed_.resize(receive_.packed_size().value);
  receive_.take(packed_);
  const auto result = std::span{packed_}.first(result_size_.value);
  if (auto mismatch = reference.judge(rank_, result)) {
    return Failure{.kind = FaultKind::wrong_data,
                   .message = "the result differs from the serial reference",
                   .element = mismatch->offset / reference.definition().spec().type.size().value,
                   .expected = std::move(mismatch->expected),
                   .actual = std::move(mismatch->actual)};
  }
  digest_ = reference.digest(result);
  return std::nullopt;
}

std::optional<Failure> RankBuffers::check_unchanged(GuardedBuffer& buffer,
                                                    const Reference& reference) {
  const auto size = static_cast<std::size_t>(buffer.packed_size().value);
  if (size == 0) return std::nullopt;
  packed_.resize(size);
  buffer.take(packed_);

  // What is left after a result of no elements, in place, is not defined.
  const CollectiveSpec& spec = reference.definition().spec();
  if (in_place_offset_ && is_reduce_scatter(spec.collective)) return std::nullopt;
  if (std::memcmp(contribution_.data(), packed_.data(), size) == 0) return std::nullopt;
  const Count at = std::ranges::mismatch(packed_, contribution_).in1 - packed_.begin();
  return Failure{.kind = FaultKind::input_modified,
                 .message = "the call changed its input",
                 .element = at / spec.type.size().value};
}

std::optional<Failure> RankBuffers::check_guards() const {
  for (const GuardedBuffer* buffer : {&send_, &receive_}) {
    if (const auto at = buffer->broken_guard()) {
      return Failure{.kind = FaultKind::out_of_bounds,
                     .message = fmt::format("byte {} of the {} buffer is not data, but was written",
                                            *at, buffer == &send_ ? "send" : "receive")};
    }
  }
  return std::nullopt;
}

std::optional<Failure> compare_bits(const Definition& definition,
                                    std::span<const std::uint64_t> digests) {
  if (!definition.spec().promises_same_bits()) return std::nullopt;
  for (EndpointId rank = 1; rank < std::ssize(digests); ++rank) {
    if (!definition.share_result(rank - 1, rank) || digests[rank - 1] == digests[rank]) continue;
    return Failure{.kind = FaultKind::ranks_differ,
                   .message = fmt::format("the result has other bits than on rank {}", rank - 1),
                   .rank = rank};
  }
  return std::nullopt;
}

}  // namespace collsim::verify
