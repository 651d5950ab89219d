#include "collsim/verify/reference/guarded_buffer.hpp"

#include <algorithm>
#include <cstring>

namespace collsim::verify {

const TypeMap& TypeMaps::of(const Datatype& type) {
  for (const auto& [known, map] : known_) {
    if (&known.construction() == &type.construction()) return map;
  }
  return known_.emplace_back(type, TypeMap{type}).second;
}

void TypeMaps::trim() {
  constexpr std::size_t quick_to_search = 8;
  if (known_.size() > quick_to_search) known_.clear();
}

template <class Visitor>
void GuardedBuffer::for_each_run(Visitor visit) const {
  for (const Block& block : blocks_) {
    block.map->for_each_run(block.count, [&](Count offset, Count length) {
      visit(block.displacement + offset, length);
    });
  }
}

/// Where a few bytes are spread over gigabytes, only their surroundings are ever touched.
template <class Visitor>
void GuardedBuffer::for_each_guarded_zone(Visitor visit) const {
  const Count size = std::ssize(memory_);
  if (size > mebibytes(256).value + margin * packed_size_.value) {
    for_each_run(
        [&](Count start, Count length) { visit(origin_ + start - margin, length + 2 * margin); });
  } else if (size > 0) {
    visit(0, size);
  }
}

void GuardedBuffer::lay_out(const Shape& shape, Bytes size, TypeMaps& maps, std::byte guard) {
  blocks_.clear();
  memory_ = {};
  packed_size_ = size;
  guard_ = guard;
  if (size == Bytes{0}) return;

  if (shape.displacements.empty()) {
    blocks_.push_back({0, size.value / shape.type.size().value, &maps.of(shape.type), shape.type});
  }
  for (std::size_t i = 0; i < shape.displacements.size(); ++i) {
    const bool typed = !shape.types.empty();
    const Datatype& type = typed ? shape.types[i] : shape.type;
    const Count unit = typed ? 1 : type.extent().value;
    blocks_.push_back({shape.displacements[i] * unit, shape.counts[i], &maps.of(type), type});
  }

  Count low = 0;
  Count high = 0;
  for_each_run([&](Count offset, Count length) {
    low = std::min(low, offset);
    high = std::max(high, offset + length);
  });
  origin_ = margin + (margin - 1 - low) / margin * margin;
  const Count length = origin_ + high + margin;
  if (length > capacity_) {
    storage_ = std::make_unique_for_overwrite<std::byte[]>(length);
    capacity_ = length;
  }
  memory_ = {storage_.get(), static_cast<std::size_t>(length)};
}

void* GuardedBuffer::address() { return memory_.empty() ? nullptr : &memory_[origin_]; }

void GuardedBuffer::wipe() {
  for_each_guarded_zone([this](Count start, Count length) {
    std::memset(&memory_[start], std::to_integer<int>(guard_), length);
  });
}

void GuardedBuffer::put(Bytes offset, std::span<const std::byte> packed) {
  Count position = -offset.value;
  for_each_run([&](Count start, Count length) {
    const Count first = std::max<Count>(position, 0);
    const Count last = std::min<Count>(position + length, std::ssize(packed));
    if (first < last) {
      std::memcpy(&memory_[origin_ + start + first - position], &packed[first], last - first);
    }
    position += length;
  });
}

void GuardedBuffer::take(std::span<std::byte> packed) {
  std::byte* next = packed.data();
  for_each_run([&](Count start, Count length) {
    std::memcpy(next, &memory_[origin_ + start], length);
    next += length;
  });
  // A type that is only sent may name a byte twice, so nothing is wiped until all is read.
  for_each_run([&](Count start, Count length) {
    std::memset(&memory_[origin_ + start], std::to_integer<int>(guard_), length);
  });
}

std::optional<Count> GuardedBuffer::broken_guard() const {
  std::optional<Count> broken;
  for_each_guarded_zone([&](Count start, Count length) {
    const std::byte* zone = &memory_[start];
    if (broken || (zone[0] == guard_ && std::memcmp(zone, zone + 1, length - 1) == 0)) return;
    broken = std::find_if(zone, zone + length, [&](std::byte at) { return at != guard_; }) -
             &memory_[origin_];
  });
  return broken;
}

}  // namespace collsim::verify
