#include "collsim/results/finding.hpp"

#include <fmt/core.h>

namespace collsim {

std::string to_string(const Failure& failure) {
  std::string text;
  if (failure.rank) text += fmt::format("rank {}{}", *failure.rank, failure.element ? ", " : ": ");
  if (failure.element) text += fmt::format("element {}: ", *failure.element);
  text += failure.message;
  if (!failure.expected.empty()) {
    text += fmt::format("; expected {}, got {}", failure.expected, failure.actual);
  }
  if (!failure.source.empty()) text += fmt::format(" (at {})", failure.source);
  return text;
}

}  // namespace collsim
