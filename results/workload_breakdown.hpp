#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim {

/// All calls of one kind in a workload.
struct CallTotal {
  std::string call;  ///< `send`, `receive` or a collective's name.
  Count count = 0;   ///< Summed over the ranks, as `bytes` is.
  Bytes bytes;
  Seconds time;  ///< From start to finish, summed over a rank's calls; the mean over the ranks.
  std::string served_by;
};

/// What one kind and size of call contributes to the critical path.
struct CriticalCall {
  std::string call;  ///< Such as `compute` or `allreduce of 8 B on 64 ranks`.
  Seconds time;
};

struct TraceTotal {
  std::string name;
  Count value = 0;
};

/// Where a workload's time goes. The first three are means over the ranks.
struct WorkloadBreakdown {
  Seconds compute;
  Seconds exposed_communication;     ///< The rest of the total time.
  Seconds overlapped_communication;  ///< Computing while a message or a collective is open.
  Seconds ideal_network_time;        ///< The total time if communication took none.
  std::optional<Seconds> recorded_time;
  std::optional<Seconds> recorded_communication;
  std::vector<CallTotal> calls;
  std::vector<CriticalCall> critical_path;  ///< The largest first; they add up to the total time.
  std::vector<Seconds> rank_ends;           ///< Empty for many ranks.
  std::vector<TraceTotal> trace_totals;
  std::vector<std::string> notes;
};

}  // namespace collsim
