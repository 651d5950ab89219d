#pragma once

// How alike two cases are. A shrunk case has only the traits that its failure needs, so it stands
// for every case that has them too.

#include <bitset>
#include <string>

#include "collsim/verify/case.hpp"

namespace collsim::audit {

/// The ways in which a call can be less plain than a sum of ints from rank 0.
enum class Trait : std::uint8_t {
  persistent,
  large_count,
  freed_types,
  freed_op,
  freed_communicator,
  in_place,
  later_root,
  zero_count,
  unequal_blocks,
  scattered_blocks,
  sequel,
  mixed_types,
  cartesian_topology,
  graph_topology,
  null_neighbors,
  repeated_edges,
  self_edges,
  no_neighbors,
  unequal_degrees,
  special_kernel,
  user_op,
  ordered_op,
  derived_type,
  empty_type,
  holes,
  odd_size,
  displaced_data,
  loose_bounds,
  negative_extent,
  interleaved,
  vast_extent,
};

using Traits = std::bitset<static_cast<std::size_t>(Trait::vast_extent) + 1>;

Traits traits_of(const verify::Case& test);
inline bool has(Traits traits, Trait trait) { return traits[static_cast<std::size_t>(trait)]; }
inline bool includes(Traits all, Traits some) { return (all & some) == some; }

/// Only those that say where a type's bytes lie.
Traits layout_of(const verify::Case& test);

/// The spec's `count`, or the largest of its `counts`.
Count get_block_count(const CollectiveSpec& spec);
/// Sets `count`, or scales `counts` so that the largest is `count`.
void set_block_count(CollectiveSpec& spec, Count count);
bool has_unequal_blocks(const CollectiveSpec& spec);

/// The bytes in a block, or in the vector.
Count bytes_of(const verify::Case& test);

/// Whether its blocks together are so large that checking it takes a noticeable time.
bool is_large(const verify::Case& test);

/// Whether both go through the same entry of a library, a request's two kinds counted as one.
bool share_entry(const verify::Case& a, const verify::Case& b);
/// Whether `test` has the entry and the traits of `shrunk`, and is no smaller.
bool contains(const verify::Case& test, const verify::Case& shrunk);
/// The further apart, the less likely that a library takes one path for both.
int distance(const verify::Case& a, const verify::Case& b);

/// Such as `MPI_Iallreduce`.
std::string function_name(Collective collective, Mode mode);
/// The same for a case, which may call `MPI_Iallreduce_c`.
std::string get_called_function(const verify::Case& test);
/// Such as `MPI_SUM`, and `MPI_UINT8_T`. They must be predefined.
std::string mpi_name(const Op& op);
std::string mpi_name(const Datatype& type, std::string_view other_name = {});
/// Such as `MPI_SUM on MPI_UINT8_T`, or nothing unless the op is predefined.
std::string kernel_name(const verify::Case& test);

/// A shrunk case's call, ranks, size and traits, in words.
std::string trigger_of(const verify::Case& test);

}  // namespace collsim::audit
