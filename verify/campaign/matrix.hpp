#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "collsim/verify/campaign/groups.hpp"
#include "collsim/verify/case.hpp"

namespace collsim::verify {

enum class Level : std::uint8_t { quick, thorough };

/// Throws InputError.
Level parse_level(std::string_view name);

/// The largest buffers that a level checks on real bytes. Provenance alone checks the rest.
constexpr Bytes buffer_limit_of(Level level) {
  return level == Level::quick ? kibibytes(256) : mebibytes(4);
}

struct MatrixOptions {
  Level level = Level::quick;
  std::uint64_t seed = 1;
  /// Cases whose buffers are larger are left out. Provenance needs no buffers, and so no limit.
  Bytes largest{std::numeric_limits<Count>::max()};
};

/// The cases for one algorithm, or with none for a library's own collective, on one communicator.
/// All are valid and within the algorithm's preconditions. The same arguments give the same cases.
std::vector<Case> matrix_cases(Collective collective, const Algorithm* algorithm, Groups groups,
                               const MatrixOptions& options);

/// A few cases of the same kind, for a communicator that is too large for all.
std::vector<Case> make_sampled_cases(const Algorithm& algorithm, Groups groups,
                                     const MatrixOptions& options);

/// The quick level has the whole catalogue to check, so it gives only a plug-in the dense matrix.
inline bool has_dense_matrix(const Algorithm& algorithm, Level level) {
  return algorithm.is_plugged_in || level == Level::thorough;
}

}  // namespace collsim::verify
