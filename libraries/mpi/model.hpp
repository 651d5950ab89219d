#pragma once

#include <cstdint>

#include "collsim/libraries/library.hpp"
#include "collsim/libraries/mpi/call_features.hpp"

namespace collsim::libraries {

enum class MpiFamily : std::uint8_t { open_mpi, mpich };

/// The decision rules of one release of an MPI library.
struct MpiModel {
  std::string_view name;  ///< Under which its versions of our algorithms are registered.
  std::string_view title;
  MpiFamily family;
  /// The library's default for an intra-communicator of at least two ranks.
  Selection (*choose)(const CallFeatures& call);
  /// What the library runs when `requested` is chosen, after its own fallbacks.
  Selection (*apply_fallback)(const Selection& requested, const CallFeatures& call);
};

extern const MpiModel open_mpi_4_0_model;
extern const MpiModel open_mpi_4_1_model;
extern const MpiModel open_mpi_5_0_model;
extern const MpiModel mpich_model;

extern const Library open_mpi_library;
extern const Library mpich_library;

/// For a version such as `4.1` or `3.1.6`. Null if `version` does not start with a number.
const MpiModel* find_open_mpi_model(std::string_view version);

/// The algorithm of our catalogue that the library runs by default.
Selection choose_default(const MpiModel& model, const CallFeatures& call);

/// Implements Library::select for the options `algorithm` and `segment`.
Selection select_with_model(const Library& library, const MpiModel& model, const Query& query);

}  // namespace collsim::libraries
