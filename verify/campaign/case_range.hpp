#pragma once

// What a campaign asks of a worker process, and what it hears back.

#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collsim/results/finding.hpp"

namespace collsim::verify {

/// Some of a batch's cases: the task of one worker.
struct CaseRange {
  std::size_t batch = 0;
  std::size_t first = 0;
  std::size_t last = std::numeric_limits<int>::max();
  bool is_dropped = false;  ///< Its cases are only counted.

  bool ends_batch() const { return last == CaseRange{}.last; }
};

/// The tallies are those of a SubjectResult.
struct CaseRangeResult {
  Count cases = 0;
  Count with_buffers = 0;
  Count failed = 0;
  Count unchecked = 0;
  /// The first of each kind, by the index of its case.
  std::vector<std::pair<std::size_t, Failure>> failures;
  std::string note;
};

std::string to_line(const CaseRange& case_range);
std::string to_line(const CaseRangeResult& result);
CaseRange parse_case_range(std::string_view line);
CaseRangeResult parse_case_range_result(std::string_view line);

}  // namespace collsim::verify
