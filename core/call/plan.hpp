#pragma once

#include <set>
#include <span>
#include <vector>

#include "collsim/core/arguments.hpp"
#include "collsim/core/call/call.hpp"

namespace collsim {

/// Holds where the blocks of v-forms start. Ranks that pass the very same counts share one list,
/// so a simulation does not grow with the square of the ranks.
class CutTable {
 public:
  /// The running sums of the counts, in units of `unit` bytes. Throws CallError.
  const Count* starts_of(const Shape& shape, Bytes unit);
  /// A copy of `values` that lasts until `clear`. Equal lists share one.
  std::span<const Count> intern_list(std::span<const Count> values);
  /// Forgets the lists, and keeps their memory.
  void clear() {
    used_ = 0;
    if (interned_lists_.size() > max_kept_list_count) interned_lists_.clear();
  }

 private:
  struct Entry {
    const Count* counts = nullptr;
    const Datatype* types = nullptr;
    Bytes element;
    std::vector<Count> starts;
  };

  struct ListOrder {
    using is_transparent = void;
    bool operator()(std::span<const Count> left, std::span<const Count> right) const;
  };

  static constexpr std::size_t max_kept_list_count = 16;

  std::set<std::vector<Count>, ListOrder> interned_lists_;
  std::vector<Entry> entries_;
  std::size_t used_ = 0;
};

/// The part of one of the user's buffers that a call touches.
struct Region {
  /// Either `count` elements in a row, or the blocks of `counts`. Null if the buffer is not used.
  Shape shape;
  Bytes packed_size;
};

/// A valid call, as dense slices of an input and an output buffer.
struct Plan {
  Invocation invocation;
  Region input;
  Region output;
  /// The slice that holds this rank's contribution when the call begins.
  Slice contribution;
  /// The slice that holds this rank's result when it ends. At the root of a bcast, of a scatter in
  /// place and wherever there is no result, it is empty.
  Slice result;
  Op op;  ///< Null unless it is a reduction.
  Datatype reduced_type;
};

/// Checks a call, and drops what MPI says to ignore. Throws CallError.
Plan plan_call(const Call& call, const Membership& membership, CutTable& cuts);

}  // namespace collsim
