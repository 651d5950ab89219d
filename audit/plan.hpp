#pragma once

#include <optional>
#include <vector>

#include "collsim/audit/filter.hpp"
#include "collsim/verify/campaign/matrix.hpp"

namespace collsim::audit {

/// What an audit covers. The cases of a function do not depend on which others are in it.
struct Scope {
  std::vector<Collective> collectives;
  std::vector<Mode> modes;
  std::vector<verify::Groups> communicators;
  /// The size of one more communicator, which gets only long messages.
  std::optional<int> long_message_rank_count;
  verify::Level level = verify::Level::quick;
  std::uint64_t seed = 1;
  /// Whether a buffer may span 2 GiB of addresses, of which it touches a few pages.
  bool may_span_gigabytes = true;
  CaseFilter filter;
};

std::vector<verify::Groups> default_communicators();
/// Open MPI has algorithms for long messages that it chooses only from this many ranks on.
inline constexpr int default_long_message_rank_count = 16;

/// Every predefined op on every name of every type, on the smallest communicator that reduces.
std::vector<verify::Case> kernel_cases(const Scope& scope, Collective collective);

/// The verifier's matrix, and what only a library can get wrong: sizes around the powers of two
/// where it switches algorithm, each layout and root at such sizes, empty calls with a sequel,
/// offsets past 31 bits, objects freed early, and the large-count functions.
std::vector<verify::Case> communicator_cases(const Scope& scope, Collective collective,
                                             verify::Groups groups);

/// The cases of the scope's `long_message_rank_count`, which must be set.
std::vector<verify::Case> list_long_message_cases(const Scope& scope, Collective collective);

}  // namespace collsim::audit
