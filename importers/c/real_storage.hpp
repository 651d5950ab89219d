#pragma once

#include "collsim/core/endpoint.hpp"
#include "collsim/importers/c/call_stack.hpp"
#include "collsim/importers/c/storage.hpp"

namespace collsim::importers {

/// Memory under the MPI executor: the algorithm's pointers are those of the real bytes, and nothing
/// is checked.
class RealStorage final : public Storage {
 public:
  /// `element_size` is the unit of the call's slices.
  RealStorage(Endpoint& endpoint, const CallStack& call_stack, std::int32_t element_size)
      : endpoint_{endpoint}, call_stack_{call_stack}, element_size_{element_size} {}

  Address map_argument(const Slice& slice, std::span<const TypedBuffer> layout,
                       std::string_view name, bool is_read_only) override;
  Address map_array(Count size) override;
  Address allocate(std::size_t size) override;
  void deallocate(Address address) override;
  void copy(const TypedBuffer& from, const TypedBuffer& to) override;
  void reduce(const TypedBuffer& in, const TypedBuffer& inout, LocalOp op) override;
  void begin_transfer(PendingMessage& message) override;
  void end_transfer(PendingMessage& message) override;

 private:
  bool is_skipped(const TypedBuffer& buffer) const;
  Slice attach_range(ByteRange range);

  Endpoint& endpoint_;
  const CallStack& call_stack_;
  std::int32_t element_size_;
  std::vector<Reservation> placeholders_;  ///< For arguments that are not in the endpoint's memory.
};

}  // namespace collsim::importers
