#pragma once

#include <span>
#include <string>
#include <string_view>

#include "collsim/core/algorithm.hpp"

namespace collsim {

/// One algorithm for one collective. It lasts as long as the process.
struct Algorithm : Declaration {
  Collective collective;
  PeerNames peers;
  AlgorithmFunction body;
  bool is_plugged_in = false;

  /// The first precondition that a call breaks, if any.
  const Precondition* unmet_precondition(const Facts& facts) const;
};

/// The name of the algorithm that picks another from the facts of a call.
inline constexpr std::string_view automatic_name = "auto";

/// The name under which an MPI library's own collective stands beside our algorithms.
inline constexpr std::string_view native_name = "native";

/// Sorted by name. Includes `auto`, and no GPU kernel.
std::span<const Algorithm* const> algorithms_for(Collective collective, CommunicatorKind kind);

/// Those of `algorithms_for` and the GPU kernels, sorted by name.
std::span<const Algorithm* const> get_algorithms_with_gpu_kernels(Collective collective,
                                                                  CommunicatorKind kind);

/// For both kinds of communicator, by collective and then by name. Includes the GPU kernels.
std::vector<const Algorithm*> all_algorithms();

/// Throws an InputError that suggests a name.
const Algorithm& find_algorithm(Collective collective, CommunicatorKind kind,
                                std::string_view name);

/// Loads a shared library of Registrations, unless it is loaded already. Throws InputError.
void load_plugin(const std::string& path);

}  // namespace collsim
