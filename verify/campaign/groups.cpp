#include "collsim/verify/campaign/groups.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::verify {
namespace {

constexpr int largest_group = 1 << 16;

int parse_size(std::string_view text) {
  const int size = parse_int(trim(text));
  if (size < 1 || size > largest_group) {
    throw InputError{fmt::format("a group has from 1 to {} ranks, not {}", largest_group, size)};
  }
  return size;
}

void add_communicators(int ranks, std::set<Groups>& all) {
  constexpr int small_group = 5;
  all.insert({ranks, 0});
  for (int first = std::max(1, ranks - small_group); first <= small_group && first < ranks;
       ++first) {
    all.insert({first, ranks - first});
  }
  if (ranks > 2 * small_group) {
    const int first = ranks % 2 == 0 ? ranks / 3 : ranks - ranks / 3;
    all.insert({first, ranks - first});
  }
}

}  // namespace

std::vector<Groups> parse_groups(std::string_view text) {
  std::set<Groups> all;
  for (const std::string_view item : split(text, ',')) {
    if (item.contains('+')) {
      const auto [first, second] = cut(item, '+');
      all.insert({parse_size(first), parse_size(second)});
      continue;
    }
    const std::size_t dots = item.find("..");
    const int low = parse_size(item.substr(0, dots));
    const int high = dots == std::string_view::npos ? low : parse_size(item.substr(dots + 2));
    if (high < low) throw InputError{fmt::format("{} is empty; write {}..{}", item, high, low)};
    for (int ranks = low; ranks <= high; ++ranks) add_communicators(ranks, all);
  }
  if (all.empty()) throw InputError{"give rank counts, such as 1..8,16,2+3"};
  std::vector<Groups> sorted{all.begin(), all.end()};
  std::ranges::stable_sort(sorted, {}, &Groups::ranks);
  return sorted;
}

}  // namespace collsim::verify
