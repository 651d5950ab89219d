#include "collsim/support/hostlist.hpp"

#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

void check_name_count(std::size_t count, std::size_t max_count) {
  if (count <= max_count) return;
  throw InputError{fmt::format("the hostlist exceeds the limit of {} names", max_count)};
}

/// Expands the text between brackets. A number is padded to the width of its range's lower bound.
std::vector<std::string> expand_brackets(std::string_view ranges, std::size_t max_count) {
  const auto is_number = [](std::string_view text) {
    return !text.empty() && text.size() <= 18 && text.find_first_not_of("0123456789") == text.npos;
  };
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view first = trim(cut(range, '-').first);
    const std::string_view last = range.contains('-') ? trim(cut(range, '-').second) : first;
    if (!is_number(first) || !is_number(last) || parse_count(last) < parse_count(first)) {
      throw InputError{fmt::format("[{:.80}] is not an ascending range such as [01-16]", range)};
    }
    const Count upper = parse_count(last);
    check_name_count(numbers.size() + (upper - parse_count(first)) + 1, max_count);
    for (Count number = parse_count(first); number <= upper; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, first.size()));
    }
  }
  if (numbers.empty()) throw InputError{"the hostlist has empty brackets"};
  return numbers;
}

std::vector<std::string> expand_host_pattern(std::string_view pattern, std::size_t max_count) {
  constexpr std::size_t max_pattern_text = 255;
  std::vector<std::string> names{""};
  for (std::string_view rest = pattern; !rest.empty();) {
    const auto [literal, after_literal] = cut(rest, '[');
    const auto [ranges, after_brackets] = cut(after_literal, ']');
    const bool has_brackets = rest.contains('[');
    if (literal.contains(']') || has_brackets != after_literal.contains(']')) {
      throw InputError{fmt::format("\"{:.80}\" has an unmatched bracket", pattern)};
    }
    if (names.front().size() + literal.size() > max_pattern_text) {
      throw InputError{fmt::format("a name exceeds {} characters", max_pattern_text)};
    }
    const auto numbers =
        has_brackets ? expand_brackets(ranges, max_count) : std::vector<std::string>{""};
    check_name_count(names.size() * numbers.size(), max_count);
    std::vector<std::string> longer_names;
    longer_names.reserve(names.size() * numbers.size());
    for (const std::string& prefix : names) {
      for (const std::string& number : numbers) {
        longer_names.push_back(fmt::format("{}{}{}", prefix, literal, number));
      }
    }
    names = std::move(longer_names);
    rest = after_brackets;
  }
  return names;
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view text, std::size_t max_count) {
  std::vector<std::string> names;
  std::size_t start = 0;
  bool is_in_brackets = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size() && (text[i] == '[' || text[i] == ']')) is_in_brackets = text[i] == '[';
    if (i < text.size() && (text[i] != ',' || is_in_brackets)) continue;
    if (const std::string_view pattern = trim(text.substr(start, i - start)); !pattern.empty()) {
      names.append_range(expand_host_pattern(pattern, max_count));
      check_name_count(names.size(), max_count);
    }
    start = i + 1;
  }
  return names;
}

}  // namespace collsim
