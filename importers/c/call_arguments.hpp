#pragma once

#include <optional>
#include <vector>

#include "collsim/core/call/call.hpp"
#include "collsim/importers/c/c_algorithm.hpp"
#include "collsim/importers/c/handles.hpp"

namespace collsim::importers {

/// The MPI arguments with which one rank's C function is called.
///
/// A check passes the case's own datatypes and displacements, so that the function's use of extents
/// is tested. Otherwise collsim has packed the data, as for any algorithm, and passes contiguous
/// buffers: of MPI_BYTE unless the call is a reduction.
class CallArguments {
 public:
  /// Throws UnsupportedCall if a count does not fit in an int.
  CallArguments(const CAlgorithm& algorithm, const Comm& comm, const Invocation& call,
                Storage& storage, Handles& handles);

  const collsim_arguments& get_arguments() const { return arguments_; }
  /// Moves the result to where the invocation has it.
  void finish_call(Location where) const {
    for (const auto& [result, target] : staged_results_) comm_.copy(result, target, where);
  }

  /// The unit of the call's slices.
  static std::int32_t get_element_size(const Invocation& call);

 private:
  /// One buffer argument.
  struct Side {
    Slice slice;
    const Blocks* blocks = nullptr;  ///< Null if it is one block.
    bool is_significant = true;
    /// In a neighbourhood collective, the rank of each block, and the length of equal blocks.
    std::vector<Rank> neighbors;
    std::optional<Count> block_length;
  };

  void read_checked_call(const Invocation& call);
  Datatype adapt_type(const Datatype& type);
  void describe_reduction(const Invocation& call);
  void describe_movement(const Invocation& call);
  void describe_neighborhood(const Invocation& call);
  void stage_neighbor_blocks(Side& side, Direction direction);
  void describe_side(const Side& side, Direction direction);
  void widen_elements(Shape& shape);
  /// Sets the arrays of a v-form, and returns its blocks.
  std::vector<TypedBuffer> describe_lists(const Shape& shape, collsim_buffer_arguments& arguments);
  /// Sets the count of any other form, and returns its blocks.
  std::vector<TypedBuffer> describe_equal_blocks(const Side& side, const Shape& shape,
                                                 collsim_buffer_arguments& arguments) const;
  int* store_integers(std::span<const Count> values);
  template <class Value>
  Value* store_array(const std::vector<Value>& values);
  Slice copy_to_scratch(const Slice& slice) const;

  const CAlgorithm& algorithm_;
  const Comm& comm_;
  Storage& storage_;
  Handles& handles_;
  std::optional<Call> checked_call_;
  bool allows_gaps_ = false;
  std::vector<std::pair<Datatype, Datatype>> dense_types_;
  Datatype wide_type_;
  collsim_arguments arguments_{};
  /// Where the function leaves a result, and where the invocation has it.
  std::vector<std::pair<Slice, Slice>> staged_results_;
  Count max_block_count_;  ///< In one buffer of any rank.
};

}  // namespace collsim::importers
