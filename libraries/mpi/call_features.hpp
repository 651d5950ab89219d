#pragma once

#include <bit>
#include <string_view>

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::libraries {

/// What an MPI library's decision functions read. It is equal on all ranks of a call.
struct CallFeatures {
  /// For the program's own call.
  CallFeatures(const CollectiveSpec& spec, Mode call_mode);
  /// For a nested call.
  CallFeatures(const Invocation& call, const Comm& comm);

  Collective collective;
  CommunicatorKind communicator;
  Mode mode;
  int ranks;
  int node_count = 1;
  bool has_equal_nodes = true;
  bool has_consecutive_nodes = true;
  Count count = 0;   ///< As Facts::count.
  Bytes size;        ///< As Facts::size.
  Bytes total_size;  ///< Of the whole vector, or of all blocks.
  bool op_commutes = true;
  bool is_op_predefined = true;
  bool is_in_place = false;
  bool has_equal_blocks = true;

  bool has_power_of_two_ranks() const { return std::has_single_bit(static_cast<unsigned>(ranks)); }
  /// Whether recursive halving leaves each rank at least one element.
  bool is_divisible_by_halving() const {
    return count >= Count{std::bit_floor(static_cast<unsigned>(ranks))};
  }
  /// Whether it spans several nodes, of which at least one has several ranks.
  bool is_hierarchical() const { return node_count > 1 && node_count < ranks; }

  /// Parses the name of one of our algorithms for this call.
  Selection parse(std::string_view text) const {
    return parse_selection(collective, communicator, text);
  }

 private:
  void read_layout(const NodeLayout& layout);
};

}  // namespace collsim::libraries
