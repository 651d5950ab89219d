#include "collsim/support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <tuple>

#include <fmt/core.h>
#include <strings.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim {
namespace {

template <class Number>
Number parse_number(std::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::result_out_of_range) {
    throw InputError{fmt::format("{} is too large", text)};
  }
  if (error != std::errc{} || end != text.end()) {
    throw InputError{
        fmt::format("\"{}\" is not a {}number", text, std::is_integral_v<Number> ? "whole " : "")};
  }
  return value;
}

}  // namespace

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::string_view piece; !text.empty();) {
    std::tie(piece, text) = cut(text, separator);
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

std::vector<std::string_view> split_at_outer_commas(std::string_view text) {
  constexpr int deepest_nesting = 16;
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    std::size_t end = 0;
    for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ','); ++end) {
      if (text[end] == '(') ++depth;
      if (text[end] == ')') --depth;
      if (depth > deepest_nesting) {
        throw InputError{
            fmt::format("brackets are nested deeper than the limit of {}", deepest_nesting)};
      }
    }
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

Count parse_count(std::string_view text) { return parse_number<Count>(text); }
int parse_int(std::string_view text) { return parse_number<int>(text); }
double parse_real(std::string_view text) { return parse_number<double>(text); }

bool parse_flag(std::string_view text) {
  constexpr auto answers = std::to_array<std::string_view>({"no", "yes", "false", "true"});
  return index_of_name("answer", text, answers) % 2 == 1;
}

std::string_view trim(std::string_view text) {
  static constexpr std::array<std::string_view, 6> spaces{" ",  "\t",     "\r",
                                                          "\n", "\u00a0", "\u202f"};
  const auto is_graphic = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
  if (text.empty() || (is_graphic(text.front()) && is_graphic(text.back()))) return text;
  for (std::size_t before = text.size() + 1; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): both have that size.
  return left.empty() || strncasecmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace collsim
