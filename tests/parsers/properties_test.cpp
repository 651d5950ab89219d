#include <array>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "collsim/support/error.hpp"
#include "parsers/parsers.hpp"

namespace collsim::testing {
namespace {

constexpr auto awkward = std::to_array<const char*>(
    {"",   "0",  "-1", "1e308", "1e-320", "nan", "0.5",  "2147483647", "9223372036854775807",
     "(",  ")",  "[",  "]",     ",",      "\"",  "null", "[[]]",       "[null]",
     "{}", "..", " ",  "\n",    "\xff"});

/// Replaces a word or a number, or the one character, that `place` falls on.
struct Edit {
  std::size_t place;
  std::string replacement;

  void apply(std::string& text) const {
    constexpr std::string_view breaks = " \t\n,;:=/()[]{}<>'";
    if (text.empty()) return;
    const std::size_t at = place % text.size();
    const std::size_t end = text.find_first_of(breaks, at);
    const std::size_t start = end == at ? at : text.find_last_of(breaks, at) + 1;
    text.replace(start, end == at ? 1 : end - start, replacement);
  }
};

rc::Gen<std::string> damaged(const std::vector<std::string>& samples) {
  const auto edit = rc::gen::construct<Edit>(rc::gen::inRange<std::size_t>(0, 1 << 20),
                                             rc::gen::elementOf(awkward));
  const auto edits = rc::gen::mapcat(
      rc::gen::inRange<std::size_t>(1, 4),
      [edit](std::size_t count) { return rc::gen::container<std::vector<Edit>>(count, edit); });
  return rc::gen::apply(
      [](std::string text, const std::vector<Edit>& all) {
        for (const Edit& each : all) each.apply(text);
        return text;
      },
      rc::gen::elementOf(samples), rc::gen::resize(rc::kNominalSize, edits));
}

class Parsers : public ::testing::TestWithParam<Parser> {};

TEST_P(Parsers, TakeTheirSamples) {
  for (const std::string& sample : GetParam().samples)
    EXPECT_NO_THROW(GetParam().exercise(sample)) << sample;
}

TEST_P(Parsers, ReadOrRefuseDamagedText) {
  // RC_PARAMS in the environment can choose another seed, or more tests.
  setenv("RC_PARAMS", "seed=1 max_success=400", 0);
  const auto texts = damaged(GetParam().samples);
  EXPECT_TRUE(rc::check([&] {
    const std::string text = *texts;
    try {
      GetParam().exercise(text);
    } catch (const InputError& error) {
      RC_ASSERT(*error.what() != '\0');
    }
  }));
}

INSTANTIATE_TEST_SUITE_P(Our, Parsers, ::testing::ValuesIn(parsers().begin(), parsers().end()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace collsim::testing
