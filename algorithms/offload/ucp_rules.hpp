#pragma once

#include <array>
#include <string_view>

#include "collsim/core/collective.hpp"
#include "collsim/support/units.hpp"

namespace collsim::algorithms::offload {

/// The algorithms of `ucp`, by UCC's names for them.
struct UcpRule {
  Collective collective;
  std::string_view small;
  Bytes threshold{};
  std::string_view large = small;
};

inline constexpr auto ucp_rules = std::to_array<UcpRule>({
    {Collective::barrier, "knomial"},
    {Collective::bcast, "knomial", kibibytes(32), "sag_knomial"},
    {Collective::gather, "knomial"},
    {Collective::gatherv, "linear"},
    {Collective::scatterv, "linear"},
    {Collective::allgather, "knomial", kibibytes(4), "ring"},
    {Collective::allgatherv, "knomial", kibibytes(4), "ring"},
    {Collective::alltoall, "pairwise"},
    {Collective::alltoallv, "pairwise"},
    {Collective::reduce, "knomial", kibibytes(32), "srg"},
    {Collective::allreduce, "knomial", kibibytes(4), "sra_knomial"},
    {Collective::reduce_scatter, "ring"},
    {Collective::reduce_scatter_block, "ring"},
});

/// What UCC 1.8 chooses for host memory, or nothing if `ucp` lacks the collective. The size is that
/// of all blocks together.
constexpr std::string_view ucp_default(Collective collective, int ranks, Bytes size) {
  constexpr Bytes longest_bruck_block{128};
  constexpr int fewest_hybrid_ranks = 64;
  if (collective == Collective::alltoall && size <= longest_bruck_block * ranks) return "bruck";
  if (collective == Collective::alltoallv && ranks >= fewest_hybrid_ranks) return "hybrid";
  if (collective == Collective::bcast && ranks <= 2) return "knomial";
  for (const UcpRule& rule : ucp_rules) {
    if (rule.collective != collective) continue;
    if (size < rule.threshold) return rule.small;
    return collective == Collective::allgather && ranks % 2 == 0 ? "neighbor" : rule.large;
  }
  return {};
}

/// Whether its `pairwise` all-to-all takes one peer at a time. Otherwise it posts everything at
/// once.
constexpr bool ucp_paces_alltoall(int ranks, Bytes size) {
  constexpr int largest_small_team = 32;
  constexpr Bytes largest_small_call{66'000};
  return ranks > largest_small_team && size > largest_small_call;
}

}  // namespace collsim::algorithms::offload
