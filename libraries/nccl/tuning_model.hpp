#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "collsim/core/collective.hpp"
#include "collsim/platform/description.hpp"

// The formula by which NCCL ranks its algorithms and protocols.
namespace collsim::libraries::nccl {

enum class Pattern : std::uint8_t {
  tree,
  ring,
  collnet_direct,
  collnet_chain,
  nvls,
  nvls_tree,
  pat
};
enum class Protocol : std::uint8_t { ll, ll128, simple };

/// As NCCL's tuner plug-in spells them, in the order of the enumerators.
inline constexpr auto pattern_names = std::to_array<std::string_view>(
    {"tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"});
inline constexpr auto protocol_names = std::to_array<std::string_view>({"ll", "ll128", "simple"});

struct Choice {
  Pattern pattern = Pattern::ring;
  Protocol protocol = Protocol::simple;

  bool operator==(const Choice&) const = default;
};

/// One of NCCL's five tuned collectives on a platform with GPUs.
struct Job {
  const platform::Description& platform;
  Collective collective;
  int rank_count;
  int node_count;
  bool has_equal_nodes;
  /// Of the whole buffer, which holds all blocks in an allgather or a reduce-scatter.
  Bytes size;

  int get_ranks_per_node() const { return (rank_count + node_count - 1) / node_count; }
  /// The parallel paths that NCCL finds: over NVLink in one node, or else one for each adapter.
  int get_path_count() const;
};

/// Nothing if NCCL has no such pair for the collective, or for that many nodes and GPUs.
std::optional<Seconds> estimate_time(const Job& job, Choice choice);

}  // namespace collsim::libraries::nccl
