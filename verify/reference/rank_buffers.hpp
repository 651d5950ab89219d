#pragma once

#include "collsim/results/finding.hpp"
#include "collsim/verify/reference/guarded_buffer.hpp"
#include "collsim/verify/reference/reference.hpp"

namespace collsim::verify {

/// One rank's buffers in the buffer check, on any backend and for any implementation of the call:
/// `lay_out`, then for each start of the call `fill`, make the call on `addresses`, and `check`.
class RankBuffers {
 public:
  /// `maps` must outlive the use of this layout.
  void lay_out(const Call& call, EndpointId rank, Definition& definition, TypeMaps& maps);
  Buffers addresses() { return {send_.address(), receive_.address()}; }

  const GuardedBuffer& send() const { return send_; }
  const GuardedBuffer& receive() const { return receive_; }
  std::optional<Bytes> in_place_offset() const { return in_place_offset_; }

  void fill(const Reference& reference);

  /// Checks the result, that the input is unchanged, and the guard bytes. It wipes the buffers.
  std::optional<Failure> check(Reference& reference);

  /// Of the result that last passed. Give every rank's to `compare_bits`.
  std::uint64_t digest() const { return digest_; }

 private:
  std::optional<Failure> check_unchanged(GuardedBuffer& buffer, const Reference& reference);
  std::optional<Failure> check_result(Reference& reference);
  std::optional<Failure> check_guards() const;

  GuardedBuffer send_;
  GuardedBuffer receive_;
  EndpointId rank_ = 0;
  Bytes contribution_size_;
  Bytes result_size_;
  /// Where the contribution lies in the receive buffer, if it does.
  std::optional<Bytes> in_place_offset_;
  std::uint64_t digest_ = 0;
  std::vector<std::byte> contribution_;
  std::vector<std::byte> packed_;
};

/// Finds ranks that were promised the same bits and got others.
std::optional<Failure> compare_bits(const Definition& definition,
                                    std::span<const std::uint64_t> digests);

}  // namespace collsim::verify
