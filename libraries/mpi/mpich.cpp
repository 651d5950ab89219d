// The selection trees of MPICH 4.0's ch4 device: the compositions, and below them the generic tree.

#include <array>

#include "collsim/libraries/mpi/model.hpp"

namespace collsim::libraries {
namespace {

/// Whether the call is split into one inside each node and one among the nodes' leaders.
bool is_split_by_nodes(const CallFeatures& call) {
  using enum Collective;
  if (!call.is_hierarchical()) return false;
  const bool is_blocking = call.mode == Mode::blocking;
  switch (call.collective) {
    case barrier:
      return is_blocking;
    case bcast:
      return !is_blocking || call.ranks < 8 ||
             call.size < kibibytes(call.has_power_of_two_ranks() ? 512 : 12);
    case reduce:
      return call.op_commutes;
    case allreduce:
      return is_blocking && call.op_commutes;
    case scan:
      return call.has_consecutive_nodes;
    default:
      return false;
  }
}

std::string_view choose_mpich_bcast(const CallFeatures& call) {
  // The blocking tree's bounds are inclusive, and the non-blocking tree's exclusive.
  const Bytes size = call.size + Bytes{call.mode == Mode::blocking ? 0 : 1};
  if (call.ranks < 8 || size <= kibibytes(12)) return "binomial";
  return call.has_power_of_two_ranks() && size <= kibibytes(512) ? "scatter_doubling"
                                                                 : "scatter_ring";
}

std::string_view choose_mpich_allgather(const CallFeatures& call) {
  if (call.has_power_of_two_ranks())
    return call.total_size < kibibytes(512) ? "recursive_doubling" : "ring";
  return call.total_size < kibibytes(80) ? "bruck" : "ring";
}

std::string_view choose_mpich_alltoall(const CallFeatures& call) {
  if (call.is_in_place) return "ordered_swap";
  if (call.collective != Collective::alltoall) return "windowed";
  if (call.ranks >= 8 && call.size <= Bytes{call.mode == Mode::blocking ? 256 : 2048})
    return "bruck";
  return call.size <= kibibytes(32) ? "windowed" : "pairwise_xor";
}

std::string_view choose_mpich_reduce_scatter(const CallFeatures& call) {
  if (call.op_commutes) return call.total_size < kibibytes(512) ? "recursive_halving" : "pairwise";
  return call.has_equal_blocks && call.has_power_of_two_ranks() ? "permuted_halving"
                                                                : "recursive_doubling";
}

std::string_view choose_generic_algorithm(const CallFeatures& call) {
  using enum Collective;
  const auto uses_halving = [&call](Count max_short_size) {
    return call.size.value > max_short_size && call.is_op_predefined &&
           call.is_divisible_by_halving();
  };
  switch (call.collective) {
    case barrier:
      return "dissemination";
    case bcast:
      return choose_mpich_bcast(call);
    case gather:
    case scatter:
      return "binomial";
    case gatherv:
    case scatterv:
      return "linear";
    case allgather:
    case allgatherv:
      return choose_mpich_allgather(call);
    case alltoall:
    case alltoallv:
    case alltoallw:
      return choose_mpich_alltoall(call);
    case reduce:
      return uses_halving(2048) ? "rabenseifner" : "binomial";
    case allreduce:
      return uses_halving(call.mode == Mode::blocking ? 8 : 2048) ? "rabenseifner"
                                                                  : "recursive_doubling";
    case reduce_scatter:
    case reduce_scatter_block:
      return choose_mpich_reduce_scatter(call);
    default:
      return "recursive_doubling";
  }
}

Selection choose_in_mpich(const CallFeatures& call) {
  return call.parse(is_split_by_nodes(call) ? "two_level" : choose_generic_algorithm(call));
}

/// Its `pairwise` all-to-all pairs ranks by xor if they are a power of two, and otherwise shifts.
bool is_pairwise_alltoall(const Algorithm& algorithm) {
  return algorithm.collective == Collective::alltoall && algorithm.name.starts_with("pairwise_");
}

Selection apply_mpich_fallback(const Selection& requested, const CallFeatures& call) {
  if (!is_pairwise_alltoall(*requested.algorithm)) return requested;
  return call.parse(call.has_power_of_two_ranks() ? "pairwise_xor" : "pairwise_shifted");
}

constexpr auto mpich_options = std::to_array<std::string_view>({"algorithm"});

}  // namespace

constinit const MpiModel mpich_model{"mpich", "MPICH 4.0", MpiFamily::mpich, choose_in_mpich,
                                     apply_mpich_fallback};

constinit const Library mpich_library{
    "mpich", mpich_options,
    [](const Query& query) { return select_with_model(mpich_library, mpich_model, query); },
    [](const Algorithm& algorithm) {
      return !algorithm.peers.mpich.empty() || is_pairwise_alltoall(algorithm);
    }};

}  // namespace collsim::libraries
