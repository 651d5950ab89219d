#pragma once

#include <string>

#include <gtest/gtest.h>

#include "collsim/verify/check.hpp"

namespace collsim {

/// Four ranks under two leaves. The switches take 8 bytes at a time, and stream from 64.
inline const std::string with_sharp = " switches=0,0,1,1/2,2,-1//yes/yes/8/2/0/0/inf/64/1e9";

/// Checks a case, which must pass, and says who served it.
inline DispatchResult served(const std::string& case_text) {
  const verify::Outcome outcome = verify::Checker{}.check(verify::parse_case(case_text));
  EXPECT_EQ(outcome.verdict, Verdict::passed)
      << case_text << '\n'
      << (outcome.failure ? to_string(*outcome.failure) : outcome.reason);
  return outcome.dispatch_result;
}

/// Why the first link declined, or nothing if none did.
inline std::string first_reason(const std::string& case_text) {
  const DispatchResult dispatch_result = served(case_text);
  return dispatch_result.declined.empty() ? "" : dispatch_result.declined.front().reason;
}

}  // namespace collsim
