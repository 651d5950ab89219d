#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "collsim/core/op/op.hpp"
#include "collsim/core/tagged_envelope.hpp"
#include "collsim/core/transfer.hpp"
#include "collsim/importers/c/typed_buffer.hpp"

namespace collsim::importers {

/// A send or receive of the algorithm, from its start until it has been waited for.
struct PendingMessage {
  TaggedEnvelope envelope;
  TypedBuffer buffer;
  Direction direction = Direction::send;
  Location where;
  Slice slice;                    ///< What the executor is given.
  bool is_staged = false;         ///< The executor is given a packed copy of the buffer.
  std::vector<std::byte> packed;  ///< That copy, where bytes are real.
};

/// The op of a local reduction.
struct LocalOp {
  std::optional<PredefinedOp> predefined;
  /// Whether op and datatype are those of the collective call.
  bool is_call_reduction = false;
};

/// The memory of one rank of a C algorithm. It turns operations on pointers into an endpoint's
/// operations on slices. Any method may throw a Fault.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Returns the address at which the algorithm finds a buffer argument of the call. `layout` says
  /// where the bytes of `slice` are, relative to that address; if it is empty they are contiguous.
  virtual Address map_argument(const Slice& slice, std::span<const TypedBuffer> layout,
                               std::string_view name, bool is_read_only) = 0;

  /// Returns `size` bytes for an array argument of the call, such as its counts.
  virtual Address map_array(Count size) = 0;

  /// Returns 0 if there is no memory, as malloc does.
  virtual Address allocate(std::size_t size) = 0;
  virtual void deallocate(Address address) = 0;

  /// The buffers have the same size, and may overlap.
  virtual void copy(const TypedBuffer& from, const TypedBuffer& to) = 0;
  /// `inout = in op inout`.
  virtual void reduce(const TypedBuffer& in, const TypedBuffer& inout, LocalOp op) = 0;

  /// Sets what the executor needs of a message.
  virtual void begin_transfer(PendingMessage& message) = 0;
  virtual void end_transfer(PendingMessage& message) = 0;

  /// The runtime is about to read or write values of the algorithm, such as counts or a status.
  virtual void on_host_read(ByteRange /*range*/) {}
  virtual void on_host_write(ByteRange /*range*/) {}
};

/// `inout = in op inout` on the bytes at these addresses. Throws CallError if `op` does not fit.
void reduce_host_data(const TypedBuffer& in, const TypedBuffer& inout, PredefinedOp op);
std::vector<std::byte> pack_host_data(const TypedBuffer& buffer);
/// `packed` may be shorter than the buffer.
void unpack_host_data(std::span<const std::byte> packed, const TypedBuffer& buffer);

[[noreturn]] void throw_foreign_reduction(Location where);

}  // namespace collsim::importers
