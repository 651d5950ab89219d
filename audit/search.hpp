#pragma once

#include <array>

#include "collsim/audit/library.hpp"
#include "collsim/audit/plan.hpp"

namespace collsim::audit {

struct CaseTally {
  Count cases = 0;
  Count failed = 0;
  Count unchecked = 0;
};

/// The audit of one collective, which is independent of all others.
struct SearchResult {
  Collective collective = Collective::barrier;
  std::array<CaseTally, 2> tallies;  ///< By CommunicatorKind.
  std::vector<Cause> causes;
  /// The first failure that did not recur alone.
  std::optional<verify::FailedCase> unconfirmed;
  int launches = 0;
};

struct SearchListener {
  std::function<void(double fraction)> on_progress = [](double) {};
  /// Called as soon as a new cause has been confirmed.
  std::function<void(const verify::FailedCase&)> on_cause = [](const verify::FailedCase&) {};
};

/// A case that a known cause would probably crash or hang is deferred. Of those, the ones least
/// like the cause are tried at the end, until it recurs; the rest count as unchecked.
SearchResult search_collective(const Scope& scope, Collective collective, Library& library,
                               const SearchListener& listener);

/// On one line.
std::string serialise_result(const SearchResult& result);
/// Nothing if the line is incomplete.
std::optional<SearchResult> parse_search_result(std::string_view line);

}  // namespace collsim::audit
