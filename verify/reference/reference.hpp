#pragma once

#include <vector>

#include "collsim/verify/reference/arithmetic.hpp"
#include "collsim/verify/reference/definition.hpp"

namespace collsim::verify {

/// The serial reference: seeded contributions, and the results that the definition gives for them.
/// Any process can work out any rank's, so real MPI ranks check themselves with no messages.
/// A reduction's op must come from parse_op.
class Reference {
 public:
  Reference(Definition& definition, std::uint64_t seed);

  Definition& definition() const { return *definition_; }

  /// Writes a rank's contribution, packed. `into` has its size.
  void contribution(EndpointId rank, std::span<std::byte> into) const;

  /// Compares a rank's packed result with the right one. It is quickest in rank order.
  std::optional<Mismatch> judge(EndpointId rank, std::span<const std::byte> result);

  /// Equal for results that passed and have the same bits.
  std::uint64_t digest(std::span<const std::byte> passed) const;

 private:
  void random_bytes(EndpointId rank, Count offset, std::span<std::byte> into) const;
  std::optional<Mismatch> judge_copy(const ResultSegment& segment,
                                     std::span<const std::byte> actual);
  void fold(EndpointId first, int ranks);

  Definition* definition_;
  std::uint64_t seed_;
  std::unique_ptr<Arithmetic> arithmetic_;
  EndpointId fold_first_ = 0;
  int fold_ranks_ = 0;
  std::vector<std::byte> operand_;
};

}  // namespace collsim::verify
