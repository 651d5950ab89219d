// libFuzzer's way in. See scripts/fuzz.

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "parsers/parsers.hpp"

namespace {

using collsim::testing::Parser;
using collsim::testing::parsers;

const Parser* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

/// The first argument is the directory of inputs to start from, or one input. The samples join
/// them.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) try {
  std::vector<std::string_view> names;
  for (const Parser& parser : parsers()) names.emplace_back(parser.name);
  const char* const name = std::getenv("COLLSIM_PARSER");
  chosen = &parsers()[collsim::index_of_name("parser", name != nullptr ? name : "", names)];
  for (std::size_t i = 0; *count > 1 && i < chosen->samples.size(); ++i)
    std::ofstream{fmt::format("{}/sample{}", (*arguments)[1], i)} << chosen->samples[i];
  return 0;
} catch (const collsim::InputError& error) {
  fmt::print(stderr, "{}\n", error.what());
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  chosen->exercise({bytes, bytes + size});
  return 0;
} catch (const collsim::InputError&) {
  return 0;
}

// NOLINTEND(readability-identifier-naming)
