#include "collsim/core/datatype/datatype.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "collsim/core/datatype/copy_plan.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

using Kind = Construction::Kind;

// Every size and offset stays below this, so that the sum of a few of them cannot overflow.
constexpr Count largest_offset = Count{1} << 60;

Count product(Count a, Count b) {
  Count result = 0;
  if (__builtin_mul_overflow(a, b, &result) || result > largest_offset ||
      result < -largest_offset) {
    throw CallError{"the datatype's size or extent is above 2^60 bytes"};
  }
  return result;
}

Count bounded(Count offset) { return product(offset, 1); }

void require_count(Count count, std::string_view what) {
  if (count < 0) throw CallError{fmt::format("a datatype's {} is negative: {}", what, count)};
}

void require_type(const Datatype& type) {
  if (type.is_null()) throw CallError{"a datatype cannot be made of the null type"};
}

void require_one_per_block(std::size_t blocks, std::size_t found, std::string_view what) {
  if (found != blocks) {
    throw CallError{fmt::format("a datatype has {} block lengths but {} {}", blocks, found, what)};
  }
}

/// A lower and an upper bound. A negative extent puts the upper one below the lower.
struct Bounds {
  Count lower = 0;
  Count upper = 0;

  Bounds(Bytes lower_bound, Bytes extent) : lower{lower_bound.value}, upper{lower + extent.value} {}

  Bounds repeated(Repetition at) const {
    const Count reach = product(at.count - 1, at.stride);
    Bounds result = *this;
    result.lower = bounded(lower + at.offset + std::min<Count>(reach, 0));
    result.upper = bounded(upper + at.offset + std::max<Count>(reach, 0));
    return result;
  }
  void include(Bounds other) {
    lower = std::min(lower, other.lower);
    upper = std::max(upper, other.upper);
  }
  Bytes extent() const { return Bytes{upper - lower}; }
};

struct PrimitiveDetails {
  Construction construction;
  CopyPlan plan;
};

const PrimitiveDetails& details_of(Primitive expected) {
  // Never freed: a program may make its last calls from an exit handler.
  static const auto* const all = [] {
    auto* details = new std::array<PrimitiveDetails, primitive_count>;
    for (const Primitive primitive : all_primitives()) {
      auto& [construction, plan] = (*details)[static_cast<std::size_t>(primitive)];
      construction.primitive = primitive;
      const Datatype type{primitive};
      const Count index_size = type.is_dense(1) ? 0 : sizeof(std::int32_t);
      plan.append_run(0, type.size().value - index_size);
      plan.append_run(type.true_extent().value - index_size, index_size);
    }
    return details;
  }();
  return (*all)[static_cast<std::size_t>(expected)];
}

}  // namespace

struct Datatype::Derived : TypeSummary {
  Construction construction;
  CopyPlan plan;
};

/// Lays types down one after another, and keeps the bounds of the whole.
class Datatype::Builder {
 public:
  void add(const Datatype& type, Repetition at) {
    require_type(type);
    if (at.count == 0) return;
    bounded(at.offset);
    add_bounds(*type.summary_, at);
    if (type.size() == Bytes{}) return;
    add_data(*type.summary_, at);
    made_->plan.append(type.plan(), at);
  }

  /// `length` elements side by side.
  void add_block(const Datatype& type, Count length, Count offset) {
    require_type(type);
    require_count(length, "block length");
    add(type, {.offset = offset, .count = length, .stride = type.extent().value});
  }

  void set_bounds(Bytes lower_bound, Bytes extent) {
    bounds_ = Bounds{Bytes{bounded(lower_bound.value)}, Bytes{bounded(extent.value)}};
    made_->has_set_bounds = true;
  }

  Datatype finish(Construction construction) {
    made_->lower_bound = Bytes{bounds_.lower};
    made_->extent = bounds_.extent();
    // An empty type still says what it would hold, so that an op can be checked against it.
    if (made_->size == Bytes{} && !construction.types.empty()) {
      made_->uniform_primitive = construction.types.front().uniform_primitive();
    }
    made_->is_one_run = made_->plan.is_one_run();
    made_->construction = std::move(construction);
    Datatype type;
    type.summary_ = std::move(made_);
    return type;
  }

 private:
  // Bounds that were set by resizing win over natural ones, and are not padded for alignment.
  void add_bounds(const TypeSummary& part, Repetition at) {
    const Bounds added = Bounds{part.lower_bound, part.extent}.repeated(at);
    if (std::exchange(is_empty_, false) || (part.has_set_bounds && !made_->has_set_bounds)) {
      bounds_ = added;
    } else if (part.has_set_bounds == made_->has_set_bounds) {
      bounds_.include(added);
    }
    made_->has_set_bounds |= part.has_set_bounds;
    made_->alignment = std::max(made_->alignment, part.alignment);
    const Count excess = bounds_.extent().value % made_->alignment.value;
    if (!made_->has_set_bounds && excess != 0) bounds_.upper += made_->alignment.value - excess;
  }

  void add_data(const TypeSummary& part, Repetition at) {
    Bounds data = Bounds{part.true_lower_bound, part.true_extent}.repeated(at);
    if (made_->size == Bytes{}) {
      made_->uniform_primitive = part.uniform_primitive;
    } else {
      data.include({made_->true_lower_bound, made_->true_extent});
      if (made_->uniform_primitive != part.uniform_primitive) made_->uniform_primitive.reset();
    }
    made_->true_lower_bound = Bytes{data.lower};
    made_->true_extent = data.extent();
    made_->size = Bytes{bounded(made_->size.value + product(at.count, part.size.value))};
  }

  std::shared_ptr<Derived> made_ = std::make_shared<Derived>();
  Bounds bounds_{Bytes{}, Bytes{}};
  bool is_empty_ = true;
};

Datatype Datatype::contiguous(Count count, const Datatype& type) {
  require_count(count, "count");
  Builder builder;
  builder.add_block(type, count, 0);
  return builder.finish({.kind = Kind::contiguous, .count = count, .types = {type}});
}

Datatype Datatype::vector(Count count, Count block_length, Count stride, const Datatype& type) {
  require_type(type);
  Builder builder;
  builder.add(hvector(count, block_length, Bytes{product(stride, type.extent().value)}, type),
              {.count = count > 0 && block_length > 0 ? 1 : 0});
  return builder.finish({.kind = Kind::vector,
                         .count = count,
                         .stride = stride,
                         .block_lengths = {block_length},
                         .types = {type}});
}

Datatype Datatype::hvector(Count count, Count block_length, Bytes stride, const Datatype& type) {
  require_count(count, "count");
  require_count(block_length, "block length");
  Builder builder;
  builder.add(contiguous(block_length, type),
              {.count = block_length > 0 ? count : 0, .stride = bounded(stride.value)});
  return builder.finish({.kind = Kind::hvector,
                         .count = count,
                         .stride = stride.value,
                         .block_lengths = {block_length},
                         .types = {type}});
}

Datatype Datatype::indexed(std::vector<Count> block_lengths, std::vector<Count> displacements,
                           const Datatype& type) {
  require_type(type);
  require_one_per_block(block_lengths.size(), displacements.size(), "displacements");
  Builder builder;
  for (std::size_t i = 0; i < block_lengths.size(); ++i) {
    builder.add_block(type, block_lengths[i], product(displacements[i], type.extent().value));
  }
  return builder.finish({.kind = Kind::indexed,
                         .count = std::ssize(block_lengths),
                         .block_lengths = std::move(block_lengths),
                         .displacements = std::move(displacements),
                         .types = {type}});
}

Datatype Datatype::structure(std::vector<Count> block_lengths, std::vector<Count> displacements,
                             std::vector<Datatype> types) {
  require_one_per_block(block_lengths.size(), displacements.size(), "displacements");
  require_one_per_block(block_lengths.size(), types.size(), "types");
  Builder builder;
  for (std::size_t i = 0; i < block_lengths.size(); ++i) {
    builder.add_block(types[i], block_lengths[i], displacements[i]);
  }
  return builder.finish({.kind = Kind::structure,
                         .count = std::ssize(block_lengths),
                         .block_lengths = std::move(block_lengths),
                         .displacements = std::move(displacements),
                         .types = std::move(types)});
}

Datatype Datatype::resized(const Datatype& type, Bytes lower_bound, Bytes extent) {
  Builder builder;
  builder.add(type, {});
  builder.set_bounds(lower_bound, extent);
  return builder.finish(
      {.kind = Kind::resized, .types = {type}, .lower_bound = lower_bound, .extent = extent});
}

const Construction& Datatype::construction() const {
  return is_predefined() ? details_of(*uniform_primitive()).construction
                         : static_cast<const Derived&>(*summary_).construction;
}

const CopyPlan& Datatype::plan() const {
  return is_predefined() ? details_of(*uniform_primitive()).plan
                         : static_cast<const Derived&>(*summary_).plan;
}

Footprint Datatype::footprint(Count count) const {
  if (count == 0 || size() == Bytes{}) return {};
  const Bounds data = Bounds{true_lower_bound(), true_extent()}.repeated(
      {.count = count, .stride = extent().value});
  return {Bytes{data.lower}, data.extent()};
}

void Datatype::pack(const void* buffer, Count count, std::byte* packed) const {
  plan().pack(static_cast<const std::byte*>(buffer), count, extent(), packed);
}

void Datatype::unpack(const std::byte* packed, Count count, void* buffer) const {
  plan().unpack(packed, count, extent(), static_cast<std::byte*>(buffer));
}

}  // namespace collsim
