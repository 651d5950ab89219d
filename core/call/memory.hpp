#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "collsim/core/call/plan.hpp"
#include "collsim/core/fault.hpp"
#include "collsim/core/op/reducer.hpp"

namespace collsim {

/// The real bytes behind one rank's slices. Data that is already dense is used where it lies; the
/// rest is packed on the way in and unpacked on the way out. One object serves call after call,
/// and allocates only when a call needs more than those before it.
class Memory {
 public:
  /// Ties a plan, which must outlive the call, to the user's buffers. Throws CallError.
  void bind(const Plan& plan, Buffers buffers);
  /// Reads the user's data. A persistent request does this at every start.
  void begin();
  /// Writes the result where the user expects it.
  void finish();

  /// These throw a Fault if the slice leaves its buffer, or `write` is given the input.
  std::span<const std::byte> read(const Slice& slice, Location where) const;
  std::span<std::byte> write(const Slice& slice, Location where) const;

  BufferId allocate(Bytes size);
  /// As `allocate`, on bytes that the caller owns.
  BufferId attach(std::span<std::byte> bytes);
  void reduce(const Slice& left, const Slice& right, const Slice& result, Location where);
  void copy(const Slice& from, const Slice& to, Location where) const;

 private:
  class Block {
   public:
    std::byte* reserve(Bytes size);

   private:
    std::unique_ptr<std::byte[]> bytes_;
    Bytes capacity_;
  };
  struct Buffer {
    std::span<std::byte> bytes;
    bool is_staged = false;
    Block storage;
  };

  Buffer& buffer(BufferId id) { return buffers_[static_cast<std::size_t>(id)]; }
  void bind(BufferId id, const Region& region, void* address);
  std::span<std::byte> locate(const Slice& slice, Location where) const;

  const Plan* plan_ = nullptr;
  Buffers user_;
  Reducer reducer_;
  std::vector<Buffer> buffers_{static_cast<std::size_t>(BufferId::first_scratch)};
  std::size_t buffers_in_use_ = 0;
};

}  // namespace collsim
