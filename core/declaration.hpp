#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "collsim/core/facts.hpp"

namespace collsim {

/// A setting that a scenario can sweep. The algorithm takes each as an argument after the call,
/// in the order declared: a size as `Bytes`, a number as `int`, an algorithm as `Inner`.
struct Parameter {
  enum class Kind : std::uint8_t { number, size, algorithm };
  /// Where an inner algorithm runs: `Comm::node`, `Comm::across_nodes` or the whole communicator.
  enum class Level : std::uint8_t { node, across_nodes, communicator };

  std::string_view name;
  Kind kind = Kind::number;
  Count default_value = 0;
  Count minimum = 0;
  Count maximum = 1 << 20;
  Collective collective = Collective::barrier;  ///< What an inner algorithm serves.
  Level level = Level::node;

  static constexpr Parameter radix(int default_value) {
    return {"radix", Kind::number, default_value, 2};
  }
  /// Zero means no segments.
  static constexpr Parameter segment(Bytes default_value) {
    return {"segment", Kind::size, default_value.value, 0, std::numeric_limits<Count>::max()};
  }
  /// Its value is a handle that only `Selection` can make or show. The default, 0, is `auto`.
  static constexpr Parameter inner(std::string_view name, Collective collective, Level level) {
    return {name, Kind::algorithm, 0, 0, 0, collective, level};
  }
};

using ParameterValues = std::array<Count, 4>;

/// What other libraries call an algorithm, for one collective. Empty or 0 where they lack it.
struct PeerNames {
  Collective collective = Collective::barrier;
  int open_mpi_id = 0;  ///< In the `tuned` component's rules files.
  std::string_view mpich;
  std::string_view ucc;
};

/// All that listing, selection, verification and the catalogue page know about an algorithm.
struct Declaration {
  std::string_view name;
  /// The collectives that it serves, each with its names elsewhere: `{{Collective::allreduce}}`.
  std::vector<PeerNames> serves;
  CommunicatorKind communicator = CommunicatorKind::intra;
  std::string_view summary;
  std::vector<Parameter> parameters;
  std::vector<Precondition> needs;
  /// Whether ranks that get the same reduction get the same bits.
  bool same_bits = false;
  /// The sizes at which it changes course, other than its parameters. `verify` tries both sides.
  std::vector<Bytes> thresholds;
  /// If false, it is found by name only: `all`, `list` and the default `verify` skip it.
  bool is_listed = true;
  /// One of NCCL's. Sweeps over all algorithms and `tune` include it only on a platform with GPUs.
  bool is_gpu_kernel = false;
  /// Whether it needs an aggregator for each node's NVSwitch, and a tree of aggregators for each
  /// rail.
  bool uses_nvswitch = false;
  bool uses_rail_switches = false;
  /// `verify` rounds the counts that it tries up to a multiple of this.
  Count count_multiple = 1;
};

}  // namespace collsim
