#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace collsim {

enum class Collective : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  reduce,
  allreduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
  neighbor_allgather,
  neighbor_allgatherv,
  neighbor_alltoall,
  neighbor_alltoallv,
  neighbor_alltoallw,
};

enum class CommunicatorKind : std::uint8_t { intra, inter };

/// How a program makes a call.
enum class Mode : std::uint8_t { blocking, nonblocking, persistent };

std::span<const Collective> all_collectives();
/// All but the neighbourhood collectives.
std::span<const Collective> list_dense_collectives();

std::string_view name_of(Collective collective);
std::string_view name_of(CommunicatorKind kind);
std::string_view name_of(Mode mode);

/// These throw InputError.
Collective parse_collective(std::string_view name);
Mode parse_mode(std::string_view name);

/// The name and the properties of one collective.
struct CollectiveTraits {
  enum Flag : std::uint8_t {
    reduction = 1 << 0,
    rooted = 1 << 1,
    varying_counts = 1 << 2,   ///< Its blocks may differ in size.
    one_vector = 1 << 3,       ///< Its count is that of a whole vector, not of one rank's block.
    pairwise_blocks = 1 << 4,  ///< Each pair of ranks exchanges a block of its own.
    intra_only = 1 << 5,
    no_in_place = 1 << 6,
    neighborhood = 1 << 7,  ///< Its blocks follow the edges of the communicator's topology.
  };

  Collective collective;
  std::string_view name;
  int flags = 0;
};

/// Indexed by Collective, which collective.cpp asserts.
inline constexpr auto collective_traits = [] {
  using enum Collective;
  using enum CollectiveTraits::Flag;
  constexpr int sparse = neighborhood | intra_only | no_in_place;
  return std::to_array<CollectiveTraits>({
      {barrier, "barrier", no_in_place},
      {bcast, "bcast", rooted | one_vector | no_in_place},
      {gather, "gather", rooted},
      {gatherv, "gatherv", rooted | varying_counts},
      {scatter, "scatter", rooted},
      {scatterv, "scatterv", rooted | varying_counts},
      {allgather, "allgather"},
      {allgatherv, "allgatherv", varying_counts},
      {alltoall, "alltoall", pairwise_blocks},
      {alltoallv, "alltoallv", pairwise_blocks | varying_counts},
      {alltoallw, "alltoallw", pairwise_blocks | varying_counts},
      {reduce, "reduce", reduction | one_vector | rooted},
      {allreduce, "allreduce", reduction | one_vector},
      {reduce_scatter, "reduce_scatter", reduction | varying_counts},
      {reduce_scatter_block, "reduce_scatter_block", reduction},
      {scan, "scan", reduction | one_vector | intra_only},
      {exscan, "exscan", reduction | one_vector | intra_only},
      {neighbor_allgather, "neighbor_allgather", sparse},
      {neighbor_allgatherv, "neighbor_allgatherv", sparse | varying_counts},
      {neighbor_alltoall, "neighbor_alltoall", sparse},
      {neighbor_alltoallv, "neighbor_alltoallv", sparse | varying_counts},
      {neighbor_alltoallw, "neighbor_alltoallw", sparse | varying_counts},
  });
}();

constexpr bool has_trait(Collective collective, CollectiveTraits::Flag flag) {
  return (collective_traits[std::to_underlying(collective)].flags & flag) != 0;
}

constexpr bool is_reduction(Collective collective) {
  return has_trait(collective, CollectiveTraits::reduction);
}

constexpr bool has_root(Collective collective) {
  return has_trait(collective, CollectiveTraits::rooted);
}

constexpr bool has_counts(Collective collective) {
  return has_trait(collective, CollectiveTraits::varying_counts);
}

constexpr bool is_scatter(Collective collective) {
  return collective == Collective::scatter || collective == Collective::scatterv;
}

constexpr bool is_alltoall(Collective collective) {
  return has_trait(collective, CollectiveTraits::pairwise_blocks);
}

constexpr bool is_neighborhood(Collective collective) {
  return has_trait(collective, CollectiveTraits::neighborhood);
}

constexpr bool is_neighbor_allgather(Collective collective) {
  return collective == Collective::neighbor_allgather ||
         collective == Collective::neighbor_allgatherv;
}

constexpr bool is_neighbor_alltoall(Collective collective) {
  return is_neighborhood(collective) && !is_neighbor_allgather(collective);
}

/// Whether each block has a datatype of its own, and a displacement in bytes.
constexpr bool has_block_types(Collective collective) {
  return collective == Collective::alltoallw || collective == Collective::neighbor_alltoallw;
}

constexpr bool has_one_vector(Collective collective) {
  return has_trait(collective, CollectiveTraits::one_vector);
}

constexpr bool is_reduce_scatter(Collective collective) {
  return is_reduction(collective) && !has_one_vector(collective);
}

constexpr bool is_defined_on(Collective collective, CommunicatorKind kind) {
  return kind == CommunicatorKind::intra || !has_trait(collective, CollectiveTraits::intra_only);
}

constexpr bool allows_in_place(Collective collective, CommunicatorKind kind) {
  return kind == CommunicatorKind::intra && !has_trait(collective, CollectiveTraits::no_in_place);
}

}  // namespace collsim
