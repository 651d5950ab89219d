#pragma once

#include <string>
#include <vector>

#include "collsim/results/finding.hpp"

namespace collsim {

/// How one algorithm, or one collective of a library, fared.
struct SubjectResult {
  Collective collective = Collective::barrier;
  std::string algorithm;
  CommunicatorKind communicator = CommunicatorKind::intra;
  Count cases = 0;         ///< Those that got a verdict.
  Count with_buffers = 0;  ///< Those of them that ran on real bytes.
  Count failed = 0;
  Count unchecked = 0;  ///< Too large for memory, or dropped after an endless loop.
  std::vector<Finding> findings;
  /// It had to be verified, but no case met its preconditions and could be checked.
  bool lacks_cases = false;
  std::string note;  ///< What its verdict does not cover, or why it has none.
};

/// The result of `verify` or `audit`.
struct Verification {
  std::vector<SubjectResult> subjects;

  Count total(Count SubjectResult::* tally) const {
    Count sum = 0;
    for (const SubjectResult& subject : subjects) sum += subject.*tally;
    return sum;
  }
};

}  // namespace collsim
