#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim {

/// The pieces of `text` between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

/// As `split`, but a comma inside round brackets separates nothing. Throws InputError if they
/// are nested too deep for a parser that recurses into the pieces.
std::vector<std::string_view> split_at_outer_commas(std::string_view text);

/// What is before and after the first `separator`. Without one, all is before.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);

/// Without the white space at its ends, no-break spaces included.
std::string_view trim(std::string_view text);

bool equal_ignoring_case(std::string_view left, std::string_view right);

/// Throws InputError unless all of `text` is a whole number that fits.
Count parse_count(std::string_view text);
int parse_int(std::string_view text);
/// Throws InputError unless all of `text` is a number.
double parse_real(std::string_view text);

/// Numbers between commas, each read by `parse`.
template <class Number>
std::vector<Number> parse_list(std::string_view text, Number (*parse)(std::string_view)) {
  std::vector<Number> numbers;
  for (const std::string_view piece : split(text, ',')) numbers.push_back(parse(piece));
  return numbers;
}

/// `yes` or `true`, `no` or `false`. Throws InputError.
bool parse_flag(std::string_view text);
constexpr std::string_view flag_text(bool flag) { return flag ? "yes" : "no"; }

}  // namespace collsim
