#include <array>
#include <random>

#include <gmock/gmock.h>

#include "collsim/support/error.hpp"
#include "collsim/support/range.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::scenarios {
namespace {

using testing::ElementsAre;

TEST(Sizes, TellBinaryFromDecimalPrefixes) {
  EXPECT_EQ(parse_size("8").value, 8);
  EXPECT_EQ(parse_size("1.5 KiB").value, 1536);
  EXPECT_EQ(parse_size("1MB").value, 1'000'000);
  EXPECT_EQ(parse_size("2 mib").value, 2 << 20);
  EXPECT_EQ(parse_size("0.1kB").value, 100);
  EXPECT_EQ(parse_size("1e3 bytes").value, 1000);
}

TEST(Sizes, ThatAreAmbiguousOrImpossibleAreRefused) {
  for (const char* text : {"1M", "1Mb", "1,024B", "1.5B", "-8B", "", "B", "nan", "1e30", "8 B B"}) {
    EXPECT_THROW(parse_size(text), InputError) << text;
  }
}

TEST(Sizes, AreShownExactly) {
  std::mt19937_64 random{1};
  for (int i = 0; i < 2000; ++i) {
    const Bytes size{static_cast<Count>(random() % 5000) << random() % 45};
    EXPECT_EQ(parse_size(format_size(size)), size) << format_size(size);
  }
}

TEST(Rates, TellBitsFromBytes) {
  for (const char* text : {"100Gbps", "100 Gb/s", "100gbps", "100Gbit/s", "12.5GB/s", "12.5GBps"}) {
    EXPECT_EQ(parse_rate(text).value, 12.5e9) << text;
  }
  for (const char* text : {"100", "100G", "100Gb", "100gb/s", "100GBPS", "100GB/S"}) {
    EXPECT_THROW(parse_rate(text), InputError) << text;
  }
}

TEST(Times, EqualTheirLiterals) {
  EXPECT_EQ(parse_time("500ns").value, 500e-9);
  EXPECT_EQ(parse_time("1.1 US").value, 1.1e-6);
  EXPECT_EQ(parse_time("3\u00b5s").value, 3e-6);
  EXPECT_THROW(parse_time("5m"), InputError);
}

TEST(Times, AreShownToFourDigitsAcrossAChangeOfUnit) {
  EXPECT_EQ(format_time(Seconds{24.013e-6}), "24.01 us");
  EXPECT_EQ(format_time(Seconds{999.97e-6}), "1.000 ms");
  EXPECT_EQ(format_time(Seconds{100e-9}), "100.0 ns");
}

TEST(Ranges, StopAtTheirEndWithoutOverflow) {
  EXPECT_THAT(expand_range("8B .. 100B", NumberKind::size), ElementsAre(8, 16, 32, 64));
  EXPECT_THAT(expand_range("0..4 +2", NumberKind::count), ElementsAre(0, 2, 4));
  EXPECT_EQ(expand_range("1..9223372036854775807 x2", NumberKind::count).size(), 63U);
}

TEST(Ranges, OfAnyTextRiseOrAreRefused) {
  constexpr auto numbers = std::to_array({"0", "1", "7", "-1", "1.5", "1e3", "", " ", "4KiB",
                                          "1e19", "9223372036854775807", ".", "inf"});
  constexpr auto signs = std::to_array({"x", "+", "*", " x ", "..", ""});
  std::mt19937 random{1};
  const auto draw = [&](const auto& from) { return std::string{from[random() % from.size()]}; };
  int expanded = 0;
  for (int i = 0; i < 10000; ++i) {
    std::string text = draw(numbers);
    for (const std::string& piece : {std::string{".."}, draw(numbers), draw(signs), draw(numbers)})
      text += piece;
    try {
      const auto values = expand_range(text, i % 2 == 0 ? NumberKind::size : NumberKind::count);
      EXPECT_EQ(std::ranges::adjacent_find(values, std::greater_equal{}), values.end()) << text;
      ++expanded;
    } catch (const InputError&) {
      continue;
    }
  }
  EXPECT_GT(expanded, 50);
}

}  // namespace
}  // namespace collsim::scenarios
