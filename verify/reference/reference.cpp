#include "collsim/verify/reference/reference.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "collsim/support/mix.hpp"

namespace collsim::verify {

std::unique_ptr<Arithmetic> arithmetic_of(Primitive primitive, const Op& op, int ranks,
                                          std::optional<std::uint64_t> seed) {
  const Scalar scalar = scalar_of(primitive);
  if (scalar.is_integer() || !op.predefined()) return integer_arithmetic(primitive, op, ranks);
  if (scalar.has_index) return pair_arithmetic(scalar, *op.predefined());
  return real_arithmetic(scalar, *op.predefined(), ranks, seed);
}

Reference::Reference(Definition& definition, std::uint64_t seed)
    : definition_{&definition}, seed_{seed} {
  const CollectiveSpec& spec = definition.spec();
  if (!is_reduction(spec.collective)) return;
  arithmetic_ = arithmetic_of(spec.type.uniform_primitive().value_or(Primitive::byte), spec.op,
                              spec.ranks(), seed);
}

void Reference::random_bytes(EndpointId rank, Count offset, std::span<std::byte> into) const {
  constexpr std::size_t word_size = sizeof(std::uint64_t);
  const std::uint64_t key = mix(seed_, rank);
  std::uint64_t index = static_cast<std::uint64_t>(offset) / word_size;
  const auto take = [&](std::size_t skipped, std::size_t count) {
    const std::uint64_t word = mix(key, index++) >> (8 * skipped);
    std::memcpy(into.data(), &word, count);
    into = into.subspan(count);
  };
  if (const std::size_t skipped = offset % word_size; skipped != 0 && !into.empty()) {
    take(skipped, std::min(word_size - skipped, into.size()));
  }
  while (into.size() >= word_size) take(0, word_size);
  if (!into.empty()) take(0, into.size());
}

void Reference::contribution(EndpointId rank, std::span<std::byte> into) const {
  random_bytes(rank, 0, into);
  if (arithmetic_) arithmetic_->make_operands(into, rank);
}

void Reference::fold(EndpointId first, int ranks) {
  if (first != fold_first_ || ranks < fold_ranks_) fold_ranks_ = 0;
  fold_first_ = first;
  for (; fold_ranks_ < ranks; ++fold_ranks_) {
    operand_.resize(definition_->contribution_size(first).value);
    contribution(first + fold_ranks_, operand_);
    if (fold_ranks_ == 0) {
      arithmetic_->start_fold(operand_);
    } else {
      arithmetic_->fold_in(operand_);
    }
  }
}

std::optional<Mismatch> Reference::judge_copy(const ResultSegment& segment,
                                              std::span<const std::byte> actual) {
  operand_.resize(actual.size());
  random_bytes(segment.first, segment.offset, operand_);
  if (std::memcmp(operand_.data(), actual.data(), actual.size()) == 0) return std::nullopt;
  const Count at = std::ranges::mismatch(actual, operand_).in1 - actual.begin();
  return Mismatch{at,
                  fmt::format("{:#04x}, byte {} of rank {}", std::to_integer<int>(operand_[at]),
                              segment.offset + at, segment.first),
                  fmt::format("{:#04x}", std::to_integer<int>(actual[at]))};
}

std::optional<Mismatch> Reference::judge(EndpointId rank, std::span<const std::byte> result) {
  Count done = 0;
  for (const ResultSegment& segment : definition_->result_of(rank)) {
    const auto actual = result.subspan(done, segment.length);
    if (arithmetic_) fold(segment.first, segment.ranks);
    auto mismatch =
        arithmetic_ ? arithmetic_->judge(segment.offset, actual) : judge_copy(segment, actual);
    if (mismatch) {
      mismatch->offset += done;
      return mismatch;
    }
    done += segment.length;
  }
  return std::nullopt;
}

std::uint64_t Reference::digest(std::span<const std::byte> passed) const {
  return arithmetic_ ? arithmetic_->digest(passed) : 0;
}

}  // namespace collsim::verify
