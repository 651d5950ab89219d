#pragma once

#include <map>
#include <set>
#include <string>

#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/workloads/replay/replay.hpp"

namespace collsim::workloads {

/// Who served the collectives of a replay, and how many messages they sent.
struct CallLog {
  /// Throws ReplayFailure if a component ended the call in an error.
  void add_call(Collective collective, const DispatchResult& dispatch_result, Count messages) {
    if (!dispatch_result.error.empty()) throw ReplayFailure{"call_failure", dispatch_result.error};
    message_count += messages;
    if (!dispatch_result.served_by.empty())
      servers[name_of(collective)].insert(dispatch_result.served_by);
    for (const Decline& decline : dispatch_result.declined) {
      if (!std::ranges::contains(declines, decline)) declines.push_back(decline);
    }
  }

  Count message_count = 0;
  std::map<std::string_view, std::set<std::string>> servers;  ///< By the collective's name.
  std::vector<Decline> declines;
};

}  // namespace collsim::workloads
