#include "collsim/core/call/memory.hpp"

#include <cstdint>
#include <cstring>
#include <optional>

#include <fmt/core.h>

#include "collsim/support/error.hpp"

namespace collsim {
namespace {

/// Calls `visit(displacement in bytes, count, type)` for each block that holds something.
template <class Visitor>
void for_each_block(const Shape& shape, Visitor visit) {
  if (shape.counts.empty()) visit(Count{0}, shape.count, shape.type);
  for (std::size_t i = 0; i < shape.counts.size(); ++i) {
    if (shape.counts[i] == 0) continue;
    if (shape.types.empty()) {
      visit(shape.displacements[i] * shape.type.extent().value, shape.counts[i], shape.type);
    } else {
      visit(shape.displacements[i], shape.counts[i], shape.types[i]);
    }
  }
}

/// Where the data starts, if it lies in memory just as it would be packed.
std::optional<Count> dense_start(const Shape& shape) {
  std::optional<Count> start;
  Count end = 0;
  bool dense = true;
  for_each_block(shape, [&](Count displacement, Count count, const Datatype& type) {
    const Count first = displacement + type.true_lower_bound().value;
    dense = dense && type.is_dense(count) && (!start || first == end);
    start = start.value_or(first);
    end = first + count * type.size().value;
  });
  return dense ? start : std::nullopt;
}

/// The address may be null, as MPI_BOTTOM is, and a null pointer allows no arithmetic.
std::byte* displaced(const void* address, Count bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): see above.
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(address) + bytes);
}

void pack(const Shape& shape, const void* address, std::byte* packed) {
  for_each_block(shape, [&](Count displacement, Count count, const Datatype& type) {
    type.pack(displaced(address, displacement), count, packed);
    packed += count * type.size().value;
  });
}

void unpack(const Shape& shape, const std::byte* packed, void* address) {
  for_each_block(shape, [&](Count displacement, Count count, const Datatype& type) {
    type.unpack(packed, count, displaced(address, displacement));
    packed += count * type.size().value;
  });
}

}  // namespace

std::byte* Memory::Block::reserve(Bytes size) {
  if (size > capacity_) {
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size.value);
    capacity_ = size;
  }
  return bytes_.get();
}

void Memory::bind(const Plan& plan, Buffers buffers) {
  plan_ = &plan;
  user_ = buffers;
  // `write` refuses the input buffer, so it is only ever read.
  bind(BufferId::input, plan.input, const_cast<void*>(buffers.send));
  bind(BufferId::output, plan.output, buffers.receive);
  const auto input = buffer(BufferId::input).bytes;
  if (!input.empty() && input.data() == buffer(BufferId::output).bytes.data()) {
    throw CallError{fmt::format("{}: the send and receive buffers are the same; call it in place",
                                name_of(plan.invocation.collective))};
  }
  if (!plan.op.is_null()) reducer_ = Reducer{plan.op, plan.reduced_type};
}

void Memory::bind(BufferId id, const Region& region, void* address) {
  Buffer& bound = buffer(id);
  bound.bytes = {};
  bound.is_staged = false;
  if (region.packed_size == Bytes{0}) return;

  const std::optional<Count> start = dense_start(region.shape);
  if (address == nullptr && start == 0) {
    throw CallError{fmt::format("{}: the {} buffer is null", name_of(plan_->invocation.collective),
                                id == BufferId::input ? "send" : "receive")};
  }
  bound.is_staged = !start;
  bound.bytes = {start ? displaced(address, *start) : bound.storage.reserve(region.packed_size),
                 static_cast<std::size_t>(region.packed_size.value)};
}

void Memory::begin() {
  buffers_in_use_ = static_cast<std::size_t>(BufferId::first_scratch);
  const Buffer& input = buffer(BufferId::input);
  if (input.is_staged) pack(plan_->input.shape, user_.send, input.bytes.data());
  const Buffer& output = buffer(BufferId::output);
  const Slice& contribution = plan_->contribution;
  if (output.is_staged && contribution.buffer == BufferId::output && !contribution.empty()) {
    pack(plan_->output.shape, user_.receive, output.bytes.data());
  }
}

void Memory::finish() {
  const Buffer& output = buffer(BufferId::output);
  if (output.is_staged && !plan_->result.empty()) {
    unpack(plan_->output.shape, output.bytes.data(), user_.receive);
  }
}

std::span<std::byte> Memory::locate(const Slice& slice, Location where) const {
  if (slice.empty()) return {};
  const auto index = static_cast<std::size_t>(slice.buffer);
  const std::span<std::byte> bytes =
      index < buffers_in_use_ ? buffers_[index].bytes : std::span<std::byte>{};
  check_bounds(slice, Bytes{std::ssize(bytes)}, where);
  return bytes.subspan(slice.offset * slice.unit, slice.bytes().value);
}

std::span<const std::byte> Memory::read(const Slice& slice, Location where) const {
  return locate(slice, where);
}

std::span<std::byte> Memory::write(const Slice& slice, Location where) const {
  check_writable(slice, where);
  return locate(slice, where);
}

BufferId Memory::allocate(Bytes size) {
  if (buffers_in_use_ == buffers_.size()) buffers_.emplace_back();
  Buffer& scratch = buffers_[buffers_in_use_];
  scratch.bytes = {scratch.storage.reserve(size), static_cast<std::size_t>(size.value)};
  return static_cast<BufferId>(buffers_in_use_++);
}

BufferId Memory::attach(std::span<std::byte> bytes) {
  const BufferId id = allocate({});
  buffer(id).bytes = bytes;
  return id;
}

void Memory::reduce(const Slice& left, const Slice& right, const Slice& result, Location where) {
  if (plan_->op.is_null()) throw Fault{FaultKind::misuse, "this collective has no op", where};
  reducer_(read(left, where).data(), read(right, where).data(), write(result, where).data(),
           result.length);
}

void Memory::copy(const Slice& from, const Slice& to, Location where) const {
  const auto target = write(to, where);
  if (from.buffer == BufferId::zeros) {
    std::ranges::fill(target, std::byte{});
    return;
  }
  const auto source = read(from, where);
  std::memmove(target.data(), source.data(), std::min(source.size(), target.size()));
}

}  // namespace collsim
