#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/core/collective.hpp"
#include "collsim/core/fault.hpp"

namespace collsim {

enum class Verdict : std::uint8_t { passed, failed, unchecked, not_applicable };

constexpr std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::passed:
      return "passed";
    case Verdict::failed:
      return "failed";
    case Verdict::unchecked:
      return "unchecked";
    case Verdict::not_applicable:
      break;
  }
  return "not_applicable";
}

/// What went wrong in one case.
struct Failure {
  FaultKind kind = FaultKind::wrong_data;
  std::string message;
  std::optional<EndpointId> rank;
  std::optional<Count> element;  ///< In the rank's result, packed.
  std::string expected;
  std::string actual;
  std::string source;  ///< `file:line` of the step at fault, if it is known.

  static Failure from(const Fault& fault) {
    return {.kind = fault.kind(),
            .message = fault.what(),
            .rank = fault.rank(),
            .source = to_string(fault.where())};
  }
};

/// One line with all that is known of a failure.
std::string to_string(const Failure& failure);

/// A failure as `verify` and `audit` report it.
struct Finding {
  Collective collective = Collective::barrier;
  std::string algorithm;
  Mode mode = Mode::blocking;
  CommunicatorKind communicator = CommunicatorKind::intra;
  Failure failure;
  std::string case_text;  ///< The smallest case found, as `--case` reads it.
  std::string reproduce;  ///< A shell command.

  // Only an audit has these.
  std::string trigger;            ///< What a call needs for it to fail.
  std::vector<std::string> also;  ///< Other calls that fail, it seems for the same cause.
  std::string note;
  std::string program;    ///< The path of a C program that shows it.
  bool is_known = false;  ///< Whether the baseline has it.
};

}  // namespace collsim
