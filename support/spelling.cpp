#include "collsim/support/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

bool same_letter(unsigned char left, unsigned char right) {
  return std::tolower(left) == std::tolower(right);
}

}  // namespace

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (same_letter(letter, to[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  if (known.empty()) return "none is available";
  const std::size_t max_edits = (word.size() + 2) / 3;
  const auto distance = [word, max_edits](std::string_view name) {
    // Length alone rules out a long word, which would take seconds to compare with every name.
    return word.size() > name.size() + max_edits ? word.size() : edit_distance(word, name);
  };
  const std::string_view nearest = std::ranges::min(known, {}, distance);
  if (distance(nearest) <= max_edits) return fmt::format("did you mean \"{}\"?", nearest);
  return fmt::format("choose from {}", fmt::join(known, ", "));
}

std::size_t index_of_name(std::string_view what, std::string_view word,
                          std::span<const std::string_view> known) {
  const auto found = std::ranges::find_if(
      known, [word](std::string_view name) { return equal_ignoring_case(word, name); });
  if (found == known.end()) {
    throw InputError{fmt::format("unknown {} \"{}\"; {}", what, word, suggest(word, known))};
  }
  return static_cast<std::size_t>(found - known.begin());
}

}  // namespace collsim
