#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/native_options.hpp"

namespace collsim::verify {

/// One thing to check: a spec, how it is called, and the seed of its data.
struct Case {
  CollectiveSpec spec;
  Mode mode = Mode::blocking;
  std::uint64_t seed = 1;
  /// For a library's own collective: `sequel_of` this case is called next, to meet stray messages.
  bool has_sequel = false;
  NativeOptions native;  ///< For a library's own collective too.
  /// If set, a campaign omits the case when its check needs more steps. It is not part of the text.
  std::optional<Count> step_budget;

  /// How often the call is made, each time with other data: all in flight at once if it is
  /// non-blocking, and as restarts of one request if it is persistent. Of calls in a row, the
  /// second stands for all that follow the first.
  int instances() const { return mode == Mode::blocking && spec.calls == 1 ? 1 : 2; }
};

/// The same call with other data, in which no block is empty.
Case sequel_of(Case test);

/// One line, such as `allreduce/ring ranks=3 count=2 type=int32 op=sum`. Other defaults than
/// the ranks and the count are left out.
/// A case with no algorithm is for a library's own collective.
std::string to_string(const Case& test);
/// Reads what to_string writes, and validates it. Throws InputError.
Case parse_case(std::string_view text);

}  // namespace collsim::verify
