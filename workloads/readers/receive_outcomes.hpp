#pragma once

#include <map>
#include <optional>
#include <string>

#include "collsim/workloads/graph/operation.hpp"
#include "collsim/workloads/line_reader.hpp"

namespace collsim::workloads {

inline constexpr Count max_trace_number = std::numeric_limits<std::int32_t>::max();

/// One word of a `wait` line of a `collsim` trace: `REQUEST` or `REQUEST:PEER:TAG`.
struct CompletedRequest {
  Count request = 0;
  Rank peer = any_source;
  std::int32_t tag = any_tag;
};

CompletedRequest read_completed_request(LineReader& reader);

/// How a non-blocking receive of a `collsim` trace ended when it was recorded.
struct ReceiveOutcome {
  bool is_cancelled = false;
  Rank peer = any_source;
  std::int32_t tag = any_tag;
};

/// Reads ahead in a rank's file, so that a replayed wildcard matches the message that it matched
/// in the recording. The rest of the trace is only valid for that message.
class ReceiveOutcomeReader {
 public:
  explicit ReceiveOutcomeReader(const std::string& path);

  /// For the `irecv` at `line_number`, which must increase from one call to the next.
  ReceiveOutcome read_outcome(std::uint32_t line_number);

 private:
  void read_next_call();
  void add_outcome(Count request, const ReceiveOutcome& outcome);

  LineReader reader_;
  std::uint32_t requested_line_number_ = 0;
  std::map<Count, std::uint32_t> open_receive_lines_;  ///< By request.
  std::map<std::uint32_t, ReceiveOutcome> outcomes_;   ///< By line number.
};

}  // namespace collsim::workloads
