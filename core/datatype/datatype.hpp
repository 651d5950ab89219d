#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/core/datatype/primitive.hpp"
#include "collsim/support/units.hpp"

namespace collsim {

class CopyPlan;
struct Construction;

/// What MPI can be asked about a type, worked out when the type is made.
struct TypeSummary {
  Bytes size;
  Bytes lower_bound;
  Bytes extent;
  Bytes true_lower_bound;
  Bytes true_extent;
  Bytes alignment{1};
  std::optional<Primitive> uniform_primitive;
  bool is_predefined = false;
  bool is_one_run = true;       ///< One element's data is in order and has no holes.
  bool has_set_bounds = false;  ///< It is, or holds, a resized type.
};

/// The range of memory from the first byte of some elements to the last, holes included.
struct Footprint {
  Bytes start;  ///< From the buffer's address, and perhaps before it.
  Bytes length;
};

extern const std::array<TypeSummary, primitive_count> primitive_summaries;

/// An MPI datatype: immutable and cheap to copy. A default one is MPI's null type.
/// The constructors throw CallError on a negative count or a size or offset above 2^60 bytes.
class Datatype {
 public:
  Datatype() = default;
  // The pointer owns nothing, so that copies of a predefined type touch no reference count.
  explicit Datatype(Primitive primitive)
      : summary_{std::shared_ptr<void>{},
                 &primitive_summaries[static_cast<std::size_t>(primitive)]} {}

  static Datatype contiguous(Count count, const Datatype& type);
  static Datatype vector(Count count, Count block_length, Count stride, const Datatype& type);
  /// A vector whose stride is in bytes.
  static Datatype hvector(Count count, Count block_length, Bytes stride, const Datatype& type);
  static Datatype indexed(std::vector<Count> block_lengths, std::vector<Count> displacements,
                          const Datatype& type);
  /// Displacements are in bytes.
  static Datatype structure(std::vector<Count> block_lengths, std::vector<Count> displacements,
                            std::vector<Datatype> types);
  static Datatype resized(const Datatype& type, Bytes lower_bound, Bytes extent);

  bool is_null() const { return !summary_; }
  /// Whether the two are one predefined type, or copies of one derived type.
  bool is(const Datatype& other) const { return summary_ == other.summary_; }
  bool is_predefined() const { return summary_->is_predefined; }
  const Construction& construction() const;

  /// The bytes of data in one element, without holes or padding.
  Bytes size() const { return summary_->size; }
  Bytes lower_bound() const { return summary_->lower_bound; }
  Bytes extent() const { return summary_->extent; }
  Bytes true_lower_bound() const { return summary_->true_lower_bound; }
  Bytes true_extent() const { return summary_->true_extent; }
  Bytes alignment() const { return summary_->alignment; }
  /// The bytes that `count` elements touch. Throws CallError if they pass 2^60.
  Footprint footprint(Count count) const;

  /// Whether `count` elements already lie in memory as they would be packed, from the true lower
  /// bound.
  bool is_dense(Count count) const {
    return count == 0 ||
           (summary_->is_one_run && (count == 1 || extent() == size() || size() == Bytes{}));
  }
  /// The one predefined type that this is made of, if there is only one.
  std::optional<Primitive> uniform_primitive() const { return summary_->uniform_primitive; }

  void pack(const void* buffer, Count count, std::byte* packed) const;
  void unpack(const std::byte* packed, Count count, void* buffer) const;

 private:
  struct Derived;
  class Builder;

  const CopyPlan& plan() const;

  std::shared_ptr<const TypeSummary> summary_;
};

/// The constructor call that made a type, with the arguments that it has.
struct Construction {
  enum class Kind : std::uint8_t {
    primitive,
    contiguous,
    vector,
    hvector,
    indexed,
    structure,
    resized
  };

  Kind kind = Kind::primitive;
  Primitive primitive = Primitive::byte;
  Count count = 0;
  Count stride = 0;                  ///< In bytes for an hvector.
  std::vector<Count> block_lengths;  ///< A vector has one.
  std::vector<Count> displacements;
  std::vector<Datatype> types;  ///< All but a structure have one.
  Bytes lower_bound;
  Bytes extent;
};

/// Reads `int32`, `contiguous(2,int32)`, `vector(3,1,2,float64)`, `indexed([1,2],[4,1],int8)`,
/// `struct([1,1],[0,8],[int32,float64])` and `resized(int32,-4,12)`, nested, and
/// `hvector(3,1,10,int16)`. Throws InputError.
Datatype parse_datatype(std::string_view text);
/// The text that parse_datatype reads. It has no spaces.
std::string to_string(const Datatype& type);

}  // namespace collsim
