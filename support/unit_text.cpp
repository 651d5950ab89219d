#include "collsim/support/unit_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <span>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

struct Unit {
  std::string_view name;
  long double scale;
};

constexpr auto size_prefixes = std::to_array<Unit>({{"Ti", 0x1p40L},
                                                    {"T", 1e12L},
                                                    {"Gi", 0x1p30L},
                                                    {"G", 1e9L},
                                                    {"Mi", 0x1p20L},
                                                    {"M", 1e6L},
                                                    {"Ki", 0x1p10L},
                                                    {"k", 1e3L},
                                                    {"", 1}});

// The micro sign and the Greek letter look alike, and keyboards give either.
constexpr auto time_units = std::to_array<Unit>({{"", 1},
                                                 {"s", 1},
                                                 {"ms", 1e-3L},
                                                 {"us", 1e-6L},
                                                 {"\u00b5s", 1e-6L},
                                                 {"\u03bcs", 1e-6L},
                                                 {"ns", 1e-9L},
                                                 {"ps", 1e-12L}});

/// A number and its unit. The wide type keeps "500ns" equal to 500e-9, and sizes exact.
struct Written {
  long double number = 0;
  std::string_view unit;
};

[[noreturn]] void refuse(std::string_view text, std::string_view problem) {
  throw InputError{fmt::format("\"{}\" {}", text, problem)};
}

Written read_number(std::string_view text, std::string_view expected) {
  const std::string_view bare = trim(text);
  Written written;
  const auto [end, error] = std::from_chars(bare.begin(), bare.end(), written.number);
  if (error != std::errc{} || !std::isfinite(static_cast<double>(written.number))) {
    refuse(text, expected);
  }
  if (written.number < 0) refuse(text, "is negative; give zero or more");
  written.unit = trim({end, bare.end()});
  if (written.unit.starts_with(',')) {
    refuse(text, "has a comma; use a decimal point, and no separator between thousands");
  }
  return written;
}

std::optional<long double> scale_of(std::string_view name, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(
      units, [name](const Unit& known) { return equal_ignoring_case(name, known.name); });
  return unit == units.end() ? std::nullopt : std::optional{unit->scale};
}

/// Takes the first of `endings` that `unit` has off it, and says whether there was one.
bool drop_ending(std::string_view& unit, std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (unit.size() < ending.size()) continue;
    if (!equal_ignoring_case(unit.substr(unit.size() - ending.size()), ending)) continue;
    unit.remove_suffix(ending.size());
    return true;
  }
  return false;
}

bool has_capital(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char letter) { return std::isupper(letter) != 0; });
}

std::string with_prefix(double value, int digits, std::span<const Unit> falling) {
  const double rounded = std::strtod(fmt::format("{:.{}e}", value, digits - 1).c_str(), nullptr);
  const Unit& unit = *std::find_if(falling.begin(), falling.end() - 1, [&](const Unit& candidate) {
    return rounded >= static_cast<double>(candidate.scale);
  });
  const auto scaled = static_cast<double>(rounded / unit.scale);
  // Unlike a clamp, these give a number even for a NaN.
  const double magnitude = std::fmin(std::fmax(scaled * 1.00001, 1.0), 1e9);
  const int decimals = digits - 1 - static_cast<int>(std::log10(magnitude));
  return fmt::format("{:.{}f} {}", scaled, std::max(decimals, 0), unit.name);
}

}  // namespace

Bytes parse_size(std::string_view text) {
  constexpr std::string_view expected = R"(is not a size; write one such as "8B" or "64KiB")";
  const auto [number, unit] = read_number(text, expected);
  std::string_view prefix = unit;
  const bool names_bytes = drop_ending(prefix, {"bytes", "byte", "b"});
  const auto scale = scale_of(prefix, size_prefixes);
  if (!scale) refuse(text, expected);
  if (prefix.size() == 1 && !names_bytes) {
    refuse(text, fmt::format("could count in 1024s or in 1000s; write {0:c}iB or {0:c}B",
                             std::toupper(prefix[0])));
  }
  if (prefix.size() == 1 && unit.ends_with('b') && has_capital(prefix)) {
    refuse(text, fmt::format("looks like bits; for bytes write {0}iB or {0}B", prefix));
  }
  const long double bytes = number * *scale;
  if (bytes > 0x1p60L) refuse(text, "is above the limit of 2^60 bytes");
  if (std::abs(bytes - std::round(bytes)) > 1e-6L) refuse(text, "is not a whole number of bytes");
  return Bytes{std::llround(bytes)};
}

Seconds parse_time(std::string_view text) {
  constexpr std::string_view expected = "is not a time; use s, ms, us, ns or ps, as in \"500ns\"";
  const auto [number, unit] = read_number(text, expected);
  const auto scale = scale_of(unit, time_units);
  if (!scale) refuse(text, expected);
  return Seconds{static_cast<double>(number * *scale)};
}

BytesPerSecond parse_rate(std::string_view text) {
  constexpr std::string_view expected =
      R"(is not a rate; write bits as in "100Gbps", or bytes as in "12.5GB/s")";
  const auto [number, unit] = read_number(text, expected);
  std::string_view prefix = unit;
  if (!drop_ending(prefix, {"/s", "/sec", "ps"})) refuse(text, expected);
  bool in_bits = drop_ending(prefix, {"bits", "bit"});
  if (!in_bits && !drop_ending(prefix, {"bytes", "byte"})) {
    in_bits = prefix.ends_with('b');
    if (!drop_ending(prefix, {"b"})) refuse(text, expected);
    // Text all in one case has lost the difference, though "gbps" never means bytes.
    const bool is_folded = in_bits ? !has_capital(unit) && !unit.ends_with("ps") && !prefix.empty()
                                   : unit.ends_with('S');
    if (is_folded) refuse(text, "could be bits or bytes; write Gb/s for bits, or GB/s for bytes");
  }
  const auto scale = scale_of(prefix, size_prefixes);
  if (!scale) refuse(text, expected);
  return BytesPerSecond{static_cast<double>(number * *scale / (in_bits ? 8 : 1))};
}

double parse_fraction(std::string_view text) {
  constexpr std::string_view expected = "is not a fraction; write one such as 0.05 or \"5%\"";
  const auto [number, unit] = read_number(text, expected);
  if (!unit.empty() && unit != "%") refuse(text, expected);
  return static_cast<double>(unit.empty() ? number : number / 100);
}

std::string format_size(Bytes size) {
  const Unit& unit =
      *std::find_if(size_prefixes.begin(), size_prefixes.end() - 1, [size](const Unit& prefix) {
        return size.value != 0 && size.value % static_cast<Count>(prefix.scale) == 0;
      });
  return fmt::format("{} {}B", size.value / static_cast<Count>(unit.scale), unit.name);
}

std::string format_time(Seconds time) {
  constexpr auto units =
      std::to_array<Unit>({{"s", 1}, {"ms", 1e-3L}, {"us", 1e-6L}, {"ns", 1e-9L}});
  return time.value == 0 ? "0 s" : with_prefix(time.value, 4, units);
}

std::string format_rate(BytesPerSecond rate) {
  constexpr auto units = std::to_array<Unit>(
      {{"TB/s", 1e12L}, {"GB/s", 1e9L}, {"MB/s", 1e6L}, {"kB/s", 1e3L}, {"B/s", 1}});
  return with_prefix(rate.value, 3, units);
}

}  // namespace collsim
