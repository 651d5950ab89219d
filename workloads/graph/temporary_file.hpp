#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "collsim/support/descriptor.hpp"

namespace collsim::workloads {

/// An unnamed file in the directory `TMPDIR`. It is created by the first write, and any byte that
/// was never written reads as 0. Failures are InputErrors.
class TemporaryFile {
 public:
  void write_bytes(std::uint64_t offset, std::span<const std::byte> bytes);
  void read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace collsim::workloads
